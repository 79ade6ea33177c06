# METADATA
# title: A value has no effect
# description: The chart does not know the key, so the setting is silently ignored.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [changes, values.unused]
package gitlint.rules.wiring["values-key-unused"]

import data.gitlint.rules.changes["limit-lowered"] as lowered

findings contains finding if {
	some unused in input.internal.values.unused

	release := input.owners[unused.release].release
	problem := $"chart {release.chart} {release.chart_version} never reads {unused.key}, so the setting has no effect"
	advice := _advice(unused)

	finding := {
		"object": unused.release,
		"values": unused.values,
		"key": unused.key,
		"severity": _severity(unused),
		"message": $"{problem}{advice.hint}",
		"help": advice.help,
	}
}

_severity(unused) := "error" if {
	unused.added_typo
	not unused.release in _blocked
} else := "warning"

# Where the typo loses a memory limit, that finding blocks, and this one only explains it.
_blocked contains input.objects[finding.object].owner.key if {
	some finding in lowered.findings
	finding.severity == "error"
}

_advice(unused) := {"hint": $"; did you mean {unused.meant}?", "help": $"write {unused.meant}, or remove the key"} if {
	unused.meant
} else := {"hint": "", "help": "remove the key, or look up its name in this version's values.yaml"}
