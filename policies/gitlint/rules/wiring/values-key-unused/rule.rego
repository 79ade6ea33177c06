# METADATA
# title: A value has no effect
# description: The chart does not know the key, so the setting is silently ignored.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [changes, values.unused]
package gitlint.rules.wiring["values-key-unused"]

import data.gitlint.lib
import data.gitlint.rules.changes["limit-lowered"] as lowered

findings contains object.union(finding, _suggestion(unused)) if {
	some unused in input.internal.values.unused

	release := input.owners[unused.release].release
	problem := $"chart {release.chart} {release.chart_version} never reads {unused.key}, so the setting has no effect"
	advice := _advice(unused)

	finding := {
		"object": unused.release,
		"values": unused.values,
		"key": unused.key,
		"severity": _severity(unused),
		"cause": _cause(unused, release),
		"message": $"{problem}{advice.hint}",
		"help": advice.help,
	}
}

# A few stray keys are slips, which other releases of the chart may repeat. More mean that the values were
# written for another chart or version.
_suggestion(unused) := {"fix": {"rename": unused.rename}} if {
	unused.rename
} else := {}

_cause(unused, release) := "" if {
	unused.added_typo
} else := $"the values of {unused.release} do not fit its chart" if {
	count(_keys[unused.release]) > 2
} else := $"chart {release.chart} has no {unused.key}"

_keys[unused.release] contains unused.key if some unused in input.internal.values.unused

_severity(unused) := "error" if {
	unused.added_typo
	not unused.release in _blocked
} else := "warning"

# Where the typo loses a memory limit, that finding blocks, and this one only explains it.
_blocked contains input.objects[finding.object].owner.key if {
	some finding in lowered.findings
	lib.blocks(finding)
}

_advice(unused) := {"hint": $"; did you mean {unused.meant}?", "help": $"write {unused.meant}, or remove the key"} if {
	unused.meant
} else := {"hint": "", "help": "remove the key, or look up its name in this version's values.yaml"}
