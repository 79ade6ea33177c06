# METADATA
# title: Resources break a LimitRange
# description: The API server refuses a pod or a claim that breaks a LimitRange's minimum, maximum or ratio.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [limits]
package gitlint.rules.admission["limitrange-violation"]

import data.gitlint.faults
import data.gitlint.lib

findings contains faults.refusal(finding) if {
	some item in input.internal.limits.bounded
	not input.internal.limits.made[item.object]
	[side, has] := _breach(item.bound, item)

	bound := $"{_bounds[item.bound]} of {item.allowed.text}"
	finding := {
		"object": item.object,
		"path": lib.resource_path(item, _written_side(item, side), item.resource),
		"key": $"{item.limit_range}/{item.bound}",
		"message": $"{item.called} is refused: it has {has}, and LimitRange {item.limit_range} sets a {bound}",
		"help": $"keep {item.resource} to the {bound}, or change the LimitRange",
		"related": [item.bound_at],
		"fix": _fix(item),
	}
}

# A container that Git does not spell out.
findings contains faults.refusal(finding) if {
	some item in input.internal.limits.bounded
	pod := input.internal.limits.made[item.object]
	size := pod.sizes[item.name]
	[_, has] := _breach(item.bound, item)

	bound := $"LimitRange {item.limit_range} sets a {_bounds[item.bound]} of {item.allowed.text}"
	finding := object.union(_made_at(pod, size, item), {
		"key": $"{item.limit_range}/{item.bound}/{pod.maker}/{item.name}/{item.resource}",
		"assumes": pod.assumes,
		"message": $"{item.called} of {pod.maker} is refused: it has {has}, and {bound}",
		"help": trim_prefix($"{size.advice}, or change the LimitRange", ", or "),
	})
}

_made_at(pod, size, item) := {"object": pod.object, "path": size.path, "related": [item.bound_at]} if {
	pod.object
} else := {"object": item.bound_at.object, "path": item.bound_at.path}

_bounds := {"min": "minimum", "max": "maximum", "maxLimitRequestRatio": "maximum ratio"}

# The first thing that the API server objects to, as the side at fault and what it has.
_breach("min", item) := _has(item, "request") if {
	object.get(item, ["request", "value"], -1) < item.allowed.value
} else := _has(item, "limit") if item.limit.value < item.allowed.value

_breach("max", item) := _has(item, "limit") if {
	item.type != "PersistentVolumeClaim"
	not _limited(item)
} else := _has(item, "request") if item.request.value > item.allowed.value

_breach("maxLimitRequestRatio", item) := _ratio_breach(item) if item.type != "PersistentVolumeClaim"

_limited(item) if item.limit.value <= item.allowed.value

_ratio_breach(item) := _has(item, "request") if {
	object.get(item, ["request", "value"], 0) == 0
} else := _has(item, "limit") if {
	not item.milli_ratio
} else := ["limits", $"{_has(item, "limit")[1]} for a request of {lib.amount_text(item.request)}"] if {
	item.milli_ratio > round(item.allowed.value * 1000)
}

_has(item, side) := [$"{side}s", $"a {item.resource} {side} of {lib.amount_text(item[side])}"] if {
	item[side]
} else := [$"{side}s", $"no {item.resource} {side}"]

_written_side(item, side) := "limits" if {
	item.request.from == "limit"
} else := side

# A pod's total can be mended in many ways, and so can a ratio.
_fix(item) := {"guess": true, "set": settings} if {
	settings := [{"path": lib.resource_path(item, side, item.resource), "value": item.allowed.text} |
		some field, side in {"request": "requests", "limit": "limits"}
		item[field].from == "manifest"
		_beyond(item.bound, item[field].value, item.allowed.value)
	]
	settings != []
} else := null

_beyond("min", value, allowed) if value < allowed

_beyond("max", value, allowed) if value > allowed
