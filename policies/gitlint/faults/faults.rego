# METADATA
# title: What the rules about the API server's faults share
package gitlint.faults

import data.gitlint.lib

# METADATA
# description: A finding on the field of a member of input.internal.admission.faults.
finding(fault, message, advice) := refusal({
	"object": fault.object,
	"path": fault.path,
	"text": fault.text,
	"key": $"{fault.kind} {fault.rule}",
	"message": $"{message}: {fault.detail}{_hint(fault)}",
	"help": _help(fault, advice),
	"fix": _fix(fault),
	"assumes": fault.assumes,
	"cause": _cause(fault),
})

# METADATA
# description: Completes a finding on an object that is refused. Some hooks are sent on no install or upgrade.
refusal(found) := object.union(found, {
	"message": $"{found.message}; the hook runs only when the release is {occasion}",
	"assumes": lib.assumes([
		object.get(found, "assumes", []),
		lib.assuming(true, "uninstall", $"the release is {occasion} some day"),
	]),
}) if {
	occasions := {object.get(_occasions, event, "") | some event in input.objects[found.object].hook.runs}
	count(occasions) > 0
	not "" in occasions
	occasion := concat(" or ", occasions)
} else := found

_occasions := {
	"pre-delete": "uninstalled", "post-delete": "uninstalled",
	"pre-rollback": "rolled back", "post-rollback": "rolled back",
}

# A chart's own slips are mended together, by its authors. One schema repeats a fault in all objects of a kind.
_cause(fault) := $"{owner.namespace}/{owner.name} writes {slip}" if {
	slip := _slip(fault)
	owner := input.objects[fault.object].owner
} else := $"{input.objects[fault.object].kind} {_anywhere(fault)}" if {
	_assumes(fault, {"schema", "new-cluster"})
} else := ""

_slip(fault) := "unknown fields" if {
	fault.kind == "unknown-field"
	not fault.written
}

_slip(fault) := "nulls" if {
	fault.detail == "it cannot be null"
	input.objects[fault.object].owner.kind == "HelmRelease"
}

_anywhere(fault) := concat(".", [step | some step in fault.path; is_string(step)])

_assumes(fault, kinds) if {
	some assumption in fault.assumes
	assumption.kind in kinds
}

_hint(fault) := $"; did you mean {fault.meant}?" if {
	fault.meant
} else := $"; it belongs in {fault.belongs}" if {
	fault.belongs
} else := ""

_help(fault, advice) := $"write {fault.meant}" if {
	fault.meant
} else := $"move it to {fault.belongs}" if {
	fault.belongs
} else := "remove the field" if {
	fault.kind == "unknown-field"
} else := advice

# Where the schema may lag behind, the field may be right as it stands.
_fix(fault) := {"rename": fault.meant} if {
	fault.kind == "unknown-field"
	not _assumes(fault, {"schema", "version"})
} else := null
