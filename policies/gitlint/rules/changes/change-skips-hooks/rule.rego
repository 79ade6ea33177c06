# METADATA
# title: A release changes while its upgrade hooks are off
# description: The upgrade applies the new chart or values without the hooks that belong to them.
# entrypoint: true
# custom:
#   severity: error
#   needs: [changes, base]
package gitlint.rules.changes["change-skips-hooks"]

import data.gitlint.lib

findings contains finding if {
	some change in input.internal.changes.releases
	skipped := _skipped(change.object)
	skipped != set()

	cause := _cause(change)
	hooks := lib.listed({$"{input.objects[key].kind} {input.objects[key].name}" | some key in skipped})

	finding := {
		"object": change.object,
		"at": cause.at,
		"severity": object.get(cause, "severity", "error"),
		"message": $"{cause.text} while upgrade hooks are disabled, so the upgrade skips {hooks}",
		"help": "remove upgrade.disableHooks in this change, or do the hooks' work by hand",
		"assumes": _assumes(input.owners[change.object], cause),
		"related": [{"path": ["spec", "upgrade", "disableHooks"], "label": "hooks are disabled here"}],
	}
}

_skipped(release) := {key |
	some key in input.owners[release].objects
	some event in input.objects[key].hook.skipped
	event in {"pre-upgrade", "post-upgrade"}
}

_cause(change) := {"text": _chart_text(change.chart), "at": change.chart.at} if {
	change.chart.released
} else := {"text": _values_text(change.values), "at": change.values[0].at} if {
	change.values != []
} else := {"text": "post-rendering changes", "at": change.post_rendering, "severity": "warning"} if {
	change.post_rendering
} else := {"text": "encrypted values may change", "at": change.sealed_values, "sealed": true}

_chart_text(chart) := $"the chart changes from {chart.from} to {chart.to}" if {
	chart.from != chart.to
} else := $"the content of chart {chart.to} changes"

_values_text(values) := $"the value {values[0].key} changes" if {
	count(values) == 1
} else := $"the values {values[0].key} and {count(values) - 1} more change"

_assumes(release, cause) := lib.assumes([
	lib.assuming(release.suspended, "outside", "the suspended release is resumed with its hooks still off"),
	lib.assuming("sealed" in object.keys(cause), "outside", "the values differ, and were not only encrypted again"),
])
