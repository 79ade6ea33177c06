# METADATA
# title: Flux will take back a raised limit or request
# description: The cluster has a higher limit or request than Git, and Flux's next apply undoes it.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   options: {people: [kubectl, flux-client-side-apply]}
#   needs: [snapshot, live]
package gitlint.rules.live["live-resources-reverted"]

import data.gitlint.lib

findings contains finding if {
	some live in input.internal.snapshot.resources
	container := input.containers[live.container]
	_blocks_apply(container, live)

	request := $"{live.requests.amount.text} {live.name} request that {lib.listed(live.requests.managers)} set"
	limit := container.limits[live.name].text

	finding := {
		"object": container.object,
		"path": lib.resource_path(container, "limits", live.name),
		"message": concat("", [
			$`container "{container.name}" keeps the {request}, which is above Git's {limit} limit`,
			$"{_raised_to(live.limits)}, so Flux's apply fails {_when(live, live.limits)}",
		]),
		"help": $"raise the limit to {_room(live).text}, or set the request in Git too",
		"fix": {"set": [_setting(container, "limits", live.name, _room(live))]},
	}
}

findings contains finding if {
	some live in input.internal.snapshot.resources
	container := input.containers[live.container]
	not _blocks_apply(container, live)

	some side, noun in {"limits": "limit", "requests": "request"}
	field := live[side]
	field.fate != "kept"
	not field.owned_by_flux
	field.amount.value > object.get(container, [side, live.name, "value"], 0)

	finding := {
		"object": container.object,
		"path": lib.resource_path(container, side, live.name),
		"severity": _severity(container, side, live),
		"message": concat("", [
			$`container "{container.name}" has a {field.amount.text} {live.name} {noun} in the cluster, {_origin(field)}; `,
			$"Flux {_will(field)} {_outcome(container, side, live)} {_when(live, field)}",
		]),
		"help": $"set the {noun} to {field.amount.text} in Git to keep it",
		"assumes": lib.assuming(field.managers == [], "outside", "a person set it; a snapshot with managed fields tells"),
		"fix": {"set": _settings(container, side, live)},
	}
}

_blocks_apply(container, live) if {
	live.request_meets_apply
	live.limits.fate == "replaced"
	live.requests.amount.value > container.limits[live.name].value
}

_raised_to(limit) := $" ({limit.amount.text} in the cluster)" if {
	limit.amount
} else := ""

_severity(container, "limits", live) := "error" if {
	live.name == "memory"
	container.limits.memory.value > 0
	_is_by_hand(live.limits.managers)
} else := "warning"

_severity(_, "requests", _) := "warning"

_is_by_hand([])

_is_by_hand(managers) if strings.any_prefix_match(managers, input.options["live-resources-reverted"].people)

_origin(field) := $"set by {lib.listed(field.managers)}" if {
	field.managers != []
} else := "of unknown origin (no managed fields say who set it)"

_will(field) := "may" if {
	field.managers == []
	field.fate == "removed"
} else := "will"

_outcome(container, side, live) := $"put back {container[side][live.name].text}" if {
	live[side].fate == "replaced"
} else := $"remove it, leaving {lib.amount_text(container[side][live.name])}," if {
	container[side][live.name]
} else := "remove it"

_when(live, field) := "at the next upgrade of the release" if {
	field.when == "upgrade"
} else := $"at the next interval (within {live.interval})" if {
	live.interval != ""
} else := "at the next interval"

# A request above Git's limit needs a higher limit too.
_settings(container, side, live) := [own, _setting(container, "limits", live.name, _room(live))] if {
	side == "requests"
	live.requests.amount.value > container.limits[live.name].value
	own := _setting(container, side, live.name, live.requests.amount)
} else := [_setting(container, side, live.name, container.requests[live.name])] if {
	side == "limits"
	container.requests[live.name].from == "manifest"
	container.requests[live.name].value > live.limits.amount.value
} else := [_setting(container, side, live.name, live[side].amount)]

# A limit that the live request fits in.
_room(live) := live.limits.amount if {
	live.limits.amount.value >= live.requests.amount.value
} else := live.requests.amount

_setting(container, side, name, amount) := {"path": lib.resource_path(container, side, name), "value": amount.text}
