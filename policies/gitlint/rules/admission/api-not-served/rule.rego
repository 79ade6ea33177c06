# METADATA
# title: The cluster does not serve an apiVersion
# description: The cluster's Kubernetes or Flux, or the CRD that it renders, does not serve an object's apiVersion.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [admission]
package gitlint.rules.admission["api-not-served"]

import data.gitlint.faults

findings contains faults.refusal(finding) if {
	some api in input.internal.admission.faults
	api.class == "api"

	item := input.objects[api.object]
	finding := {
		"object": api.object,
		"path": api.path,
		"assumes": api.assumes,
		"cause": _cause(api, item),
		"message": $"{item.api_version} {item.kind} cannot be applied: {api.detail}{_ending(api)}",
		"help": _help(api),
		"related": [{"object": crd, "path": ["spec", "versions"], "label": "the CRD"} | crd := api.definition],
		"fix": _fix(api),
	}
}

# The version or the API server's flag that lifts one finding lifts all of its apiVersion.
_cause(api, item) := item.api_version if {
	count(api.assumes) > 0
} else := ""

_ending(api) := $"; did you mean {api.meant}?" if {
	api.reason == "unknown"
	api.meant
} else := $", and the cluster runs {input.cluster.kube.text}" if {
	input.cluster.kube.origin != "assumed"
	api.reason in {"removed", "not-yet", "optional", "unlisted"}
} else := ""

_help(api) := $"correct the {api.path[0]}" if {
	api.reason == "unknown"
} else := $"move the object to {api.meant}" if {
	api.meant
} else := "remove the object; no other version of its kind is served"

# These became stable with the same fields.
_same_fields := {
	"autoscaling/v2beta2", "batch/v1beta1", "coordination.k8s.io/v1beta1", "node.k8s.io/v1beta1",
	"rbac.authorization.k8s.io/v1beta1", "scheduling.k8s.io/v1beta1", "storage.k8s.io/v1beta1",
}

_fix(api) := {"literal": true, "set": [{"path": ["apiVersion"], "value": api.meant}]} if {
	api.reason == "removed"
	_means_the_same(api)
} else := null

_means_the_same(api) if input.objects[api.object].api_version in _same_fields

# An empty selector picks no pod in v1beta1, and every pod in v1.
_means_the_same(api) if {
	input.objects[api.object].kind == "PodDisruptionBudget"
	input.objects[api.object].manifest.spec.selector != {}
}
