# METADATA
# title: Helpers for rules
# description: Users' rules can import these too.
package gitlint.lib

# METADATA
# description: One mebibyte, in bytes.
mebibyte := 1048576

# METADATA
# description: Names an object or a pod as messages do, such as "Deployment team/web".
# scope: document
named(item) := $"{item.kind} {item.namespace}/{item.name}" if item.namespace != ""

named(item) := $"{item.kind} {item.name}" if item.namespace == ""

# METADATA
# description: Joins an array or a set of words as "a", "a and b" or "a, b and c".
# scope: document
listed(words) := concat("", words) if count(words) < 2

listed(words) := $"{concat(", ", array.slice(all_words, 0, last))} and {all_words[last]}" if {
	all_words := [word | some word in words]
	last := count(all_words) - 1
	last > 0
}

# METADATA
# description: True for a string that holds a placeholder for a value that Git does not have.
unknown(value) if {
	is_string(value)
	contains(value, "gitlint-unknown")
}

# METADATA
# description: The path of a container's or a pod's request or limit; side is "requests" or "limits".
resource_path(holder, side, name) := array.concat(holder.path, ["resources", side, name])

# METADATA
# description: Spells an amount, and says where it came from unless it is written in place.
# scope: document
amount_text(amount) := $"{amount.text} (the default of LimitRange {amount.limit_range})" if amount.limit_range

amount_text(amount) := amount.text if not amount.limit_range

# METADATA
# description: A finding's `assumes`, with one assumption if the condition is true, and none if it is false.
assuming(condition, kind, text) := [{"kind": kind, "text": text}] if {
	condition == true
} else := []

# METADATA
# description: Joins lists of assumptions, such as a fact's and the rule's own.
assumes(lists) := [assumption | some list in lists; some assumption in list]

# METADATA
# description: The `assumes` of a finding about a hook with these events, which may all belong to an uninstall.
on_uninstall(events) := assuming(
	{endswith(event, "-delete") | some event in events} == {true}, "uninstall",
	"the release is uninstalled some day; with spec.uninstall.disableHooks the hook never runs",
)

# METADATA
# description: True for a finding of another rule that is an error, and assumes nothing.
blocks(finding) if {
	finding.severity == "error"
	assumes([object.get(finding, "assumes", [])]) == []
}
