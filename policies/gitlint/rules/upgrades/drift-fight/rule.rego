# METADATA
# title: Flux resets what an autoscaler sets
# description: Flux puts spec.replicas back at every interval, and the autoscaler changes it again.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [owners]
package gitlint.rules.upgrades["drift-fight"]

import data.gitlint.lib

findings contains finding if {
	some key, autoscalers in _autoscalers
	ignored := input.internal.owners.corrected[key]
	{pointer | some pointer in ignored} & {"", "/spec", "/spec/replicas"} == set()

	replicas := input.objects[key].manifest.spec.replicas
	is_number(replicas)
	autoscaler := min(autoscalers)
	_bounds(autoscaler) != {replicas}

	owner := input.objects[key].owner
	reset := $"{_resetter(owner)} resets replicas to {replicas} at every interval"

	finding := {
		"object": key,
		"path": ["spec", "replicas"],
		"message": $"{reset}, undoing what {lib.named(input.objects[autoscaler])} has scaled",
		"help": _help(owner.kind),
		"related": [{"object": autoscaler, "path": ["spec", "scaleTargetRef"], "label": "the autoscaler"}],
	}
}

_autoscalers[key] contains autoscaler if {
	some kind, group in {"HorizontalPodAutoscaler": "autoscaling", "ScaledObject": "keda.sh"}
	some autoscaler in input.by_kind[kind]
	_group(input.objects[autoscaler].api_version) == group

	target := input.objects[autoscaler].manifest.spec.scaleTargetRef
	key := $"{_text(target, "kind", "Deployment")}/{input.objects[autoscaler].namespace}/{_text(target, "name", "")}"
	_group(input.objects[key].api_version) == _group(_text(target, "apiVersion", "apps/v1"))
}

_group(api_version) := regex.replace(api_version, `/?[^/]*$`, "")

_text(target, field, otherwise) := target[field] if {
	is_string(target[field])
	target[field] != ""
} else := otherwise

_bounds(key) := {idle, _count(key, "maxReplicaCount", 100)} if {
	input.objects[key].kind == "ScaledObject"
	idle := _count(key, "idleReplicaCount", _count(key, "minReplicaCount", 0))
} else := {_count(key, "minReplicas", 1), _count(key, "maxReplicas", 0)}

_count(key, field, otherwise) := number if {
	number := input.objects[key].manifest.spec[field]
	is_number(number)
} else := otherwise

_resetter(owner) := $"the drift correction of {lib.named(owner)}" if {
	owner.kind == "HelmRelease"
} else := lib.named(owner)

_help(kind) := "have the chart leave replicas out, or add {paths: [/spec/replicas]} to spec.driftDetection.ignore" if {
	kind == "HelmRelease"
} else := "remove spec.replicas"
