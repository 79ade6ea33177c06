# METADATA
# title: A container lacks resources that a quota requires
# description: The API server refuses every pod in which a container lacks a request or limit that a quota counts.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [quotas]
package gitlint.rules.admission["quota-missing-resources"]

import data.gitlint.lib

findings contains finding if {
	some index, gaps in _gaps
	container := input.containers[index]

	fields := {gap.field | some gap in gaps}
	keys := lib.listed({concat(".", field) | some field in fields})
	quotas := lib.listed({gap.quota.name | some gap in gaps})

	finding := {
		"object": container.object,
		"path": container.path,
		"message": $`container "{container.name}" lacks {keys}, so ResourceQuota {quotas} refuses every pod`,
		"help": "set them on the container, or give the namespace a LimitRange with defaults",
		"related": {{"object": gap.quota.object, "path": ["spec", "hard"], "label": "the quota"} | some gap in gaps},
		"fix": {"guess": true, "set": [_setting(container, field) | some field in fields]},
	}
}

# Only CPU and memory must be stated. A quota on storage or GPUs counts what is there.
_required := {
	"cpu": ["requests", "cpu"],
	"memory": ["requests", "memory"],
	"requests.cpu": ["requests", "cpu"],
	"requests.memory": ["requests", "memory"],
	"limits.cpu": ["limits", "cpu"],
	"limits.memory": ["limits", "memory"],
}

_gaps[index] contains {"quota": {"name": quota.name, "object": quota.object}, "field": [side, name]} if {
	some quota in input.quotas
	some key in quota.keys
	[side, name] := _required[key]

	some index in quota.containers
	not input.containers[index][side][name]

	container := input.containers[index]
	not _unknown(container, side, name)
	not _has_own_resources(input.pods[container.pod])
}

_unknown(container, side, name) if {
	some unknown in container[$"unknown_{side}"]
	unknown in {name, "*"}
}

_has_own_resources(pod) if {
	some side in ["requests", "limits"]
	pod[side] != {}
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
