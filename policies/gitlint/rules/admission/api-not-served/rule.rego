# METADATA
# title: The cluster does not serve an apiVersion
# description: The cluster's Kubernetes version, or the CRD that it renders, does not serve an object's apiVersion.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [unserved_apis, server]
package gitlint.rules.admission["api-not-served"]

findings contains finding if {
	some api in input.unserved_apis
	severity := _severity(api.reason)

	finding := {
		"object": api.object,
		"path": ["apiVersion"],
		"severity": severity,
		"message": $"{api.api_version} {api.kind} {_outcomes[severity]}: {_why(api.reason, api)}",
		"help": _help(api),
		"related": [place | place := api.definition_at],
		"fix": _fix(api),
	}
}

findings contains finding if {
	some api in input.internal.server.unknown_apis
	item := input.objects[api.object]
	severity := {false: "error", true: "warning"}[api.doubtful]

	finding := {
		"object": api.object,
		"path": [api.field],
		"severity": severity,
		"message": $"{item.api_version} {item.kind} {_outcomes[severity]}: {_lacks[api.field]}{_hint(api)}",
		"help": $"correct the {api.field}",
	}
}

_lacks := {"kind": "its group has no such kind", "apiVersion": "that apiVersion has no such kind"}

_hint(api) := $"; did you mean {api.meant}?" if {
	api.meant
} else := ""

_outcomes := {"error": "cannot be applied", "warning": "may be refused"}

_why("crd", _) := "the CRD that this cluster renders does not serve that version"

_why("removed", api) := $"Kubernetes 1.{api.minor} removed it, and {_cluster}"

_why("not-yet", api) := $"it comes with Kubernetes 1.{api.minor}, and {_cluster}"

_why("optional", _) := $"it is off unless the API server's --runtime-config turns it on, and {_cluster}"

_why("unlisted", _) := $"gitlint knows of no Kubernetes that serves it by default, and {_cluster}"

_why("no-such-version", _) := "Kubernetes has no such version of that kind"

_cluster := $"gitlint assumed {input.cluster.kube.text} (set kubeVersion)" if {
	input.cluster.kube.origin == "assumed"
} else := $"the cluster runs {input.cluster.kube.text}"

_severity(reason) := "error" if {
	reason in {"crd", "no-such-version"}
} else := "error" if {
	reason in {"removed", "not-yet"}
	input.cluster.kube.origin != "assumed"
} else := "warning"

_help(api) := $"move the object to {api.replacement}" if {
	api.replacement
} else := "remove the object; no other version of its kind is served"

# These became stable with the same fields.
_same_fields := {
	"autoscaling/v2beta2", "batch/v1beta1", "coordination.k8s.io/v1beta1", "node.k8s.io/v1beta1",
	"rbac.authorization.k8s.io/v1beta1", "scheduling.k8s.io/v1beta1", "storage.k8s.io/v1beta1",
}

_fix(api) := {"literal": true, "set": [{"path": ["apiVersion"], "value": api.replacement}]} if {
	api.reason == "removed"
	_means_the_same(api)
} else := null

_means_the_same(api) if api.api_version in _same_fields

# An empty selector picks no pod in v1beta1, and every pod in v1.
_means_the_same(api) if {
	api.kind == "PodDisruptionBudget"
	input.objects[api.object].manifest.spec.selector != {}
}
