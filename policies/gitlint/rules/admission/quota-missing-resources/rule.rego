# METADATA
# title: A container lacks resources that a quota requires
# description: The API server refuses every pod in which a container lacks a request or limit that a quota counts.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   options: {operators: []}
#   types: {operators: operators}
#   needs: [limits]
package gitlint.rules.admission["quota-missing-resources"]

import data.gitlint.faults
import data.gitlint.lib

findings contains faults.refusal(finding) if {
	some [key, _], gaps in _gaps
	not _made[key]
	container := max({gap.container | some gap in gaps})

	fields := {gap.field | some gap in gaps}
	keys := lib.listed({concat(".", field) | some field in fields})
	quotas := lib.listed({gap.quota.name | some gap in gaps})

	finding := {
		"object": container.object,
		"path": container.path,
		"message": $`container "{container.name}" lacks {keys}, so ResourceQuota {quotas} refuses every pod`,
		"help": "set them on the container, or give the namespace a LimitRange with defaults",
		"related": {{"object": gap.quota.object, "path": ["spec", "hard"], "label": "the quota"} | some gap in gaps},
		"assumes": object.get(input.internal.limits, ["assumes", key], []),
		"fix": {"guess": true, "set": [_setting(container, field) | some field in fields]},
	}
}

# One finding for all containers of a pod that Git does not spell out.
findings contains faults.refusal(finding) if {
	some id, gaps in _made_gaps
	pod := _made[id]

	names := {gap.container.name | some gap in gaps}
	called := lib.listed({_called(gap.container) | some gap in gaps})
	keys := lib.listed({concat(".", gap.field) | some gap in gaps})
	quotas := {gap.quota.object | some gap in gaps}
	refuses := $"ResourceQuota {lib.listed({gap.quota.name | some gap in gaps})} refuses"
	advice := lib.listed({pod.sizes[name].advice | some name in names} - {""})

	finding := object.union(_place(pod, min(names), quotas), {
		"assumes": lib.assumes([pod.assumes, lib.assuming(_may_be_out_of_scope(pod, quotas), "outside", _in_scope)]),
		"message": _made_message(pod, $"{called} without {keys}", refuses),
		"help": trim_prefix($"{advice}, or give the namespace a LimitRange with defaults", ", or "),
	})
}

_made := input.internal.limits.made

_made_gaps[key] contains gap if {
	some [key, _], gaps in _gaps
	_made[key]
	some gap in gaps
}

_called(container) := $`init container "{container.name}"` if {
	container.role == "init"
} else := $`container "{container.name}"`

_place(pod, name, quotas) := {
	"object": pod.object,
	"path": pod.sizes[name].path,
	"key": name,
	"related": {{"object": quota, "path": ["spec", "hard"], "label": "the quota"} | some quota in quotas},
} if {
	pod.object
} else := {"object": min(quotas), "path": ["spec", "hard"], "key": pod.maker}

_made_message(pod, what, refuses) := $"{pod.maker} adds {what}, so {refuses} the pods" if {
	pod.object
} else := $"the running {pod.maker}, which Git does not hold, has {what}, so {refuses} its next pod"

# A snapshot does not show what a quota's scopes look at.
_may_be_out_of_scope(pod, quotas) := false if {
	pod.object
} else := false if {
	some quota in quotas
	object.keys(input.objects[quota].manifest.spec) == {"hard"}
} else := true

_in_scope := "the quota's scopes select the running pod"

# Only CPU and memory must be stated. A quota on storage or GPUs counts what is there.
_required := {
	"cpu": ["requests", "cpu"],
	"memory": ["requests", "memory"],
	"requests.cpu": ["requests", "cpu"],
	"requests.memory": ["requests", "memory"],
	"limits.cpu": ["limits", "cpu"],
	"limits.memory": ["limits", "memory"],
}

_gaps[[container.object, container.path]] contains gap if {
	some quota in input.internal.limits.quotas
	some container in quota.containers
	some field in _lacks(container, quota.keys)

	gap := {"container": container, "quota": {"name": quota.name, "object": quota.object}, "field": field}
}

_lacks(container, keys) := {[side, name] |
	some key in keys
	[side, name] := _required[key]
	not container[side][name]
	not _unknown(container, side, name)
}

_unknown(container, side, name) if {
	some unknown in container[$"unknown_{side}"]
	unknown in {name, "*"}
}

_setting(container, [side, name]) := {
	"path": lib.resource_path(container, side, name),
	"value": _size(container, side, name),
}

_sizes := {
	"requests": {"cpu": {"text": "100m"}, "memory": {"text": "128Mi"}},
	"limits": {"cpu": {"text": "500m", "value": 0.5}, "memory": {"text": "512Mi", "value": 536870912}},
}

# A new limit must not lie below the request.
_size(container, side, name) := container.requests[name].text if {
	container.requests[name].value > _sizes[side][name].value
} else := _sizes[side][name].text
