# METADATA
# title: A pod breaks its namespace's Pod Security level
# description: The API server refuses every pod that breaks the level in its namespace's enforce label.
# entrypoint: true
# custom:
#   severity: error
#   options: {exempt_namespaces: [], exempt_runtime_classes: []}
#   needs: [admission]
package gitlint.rules.admission["pod-security-violation"]

findings contains finding if {
	some pod in input.internal.admission.insecure_pods
	not pod.namespace in _options.exempt_namespaces
	not pod.runtime_class in _options.exempt_runtime_classes

	refuses := $"namespace {pod.namespace} enforces the {pod.level} level, which refuses this pod"
	[severity, unless] := _certainty(pod)
	finding := {
		"object": pod.object,
		"path": pod.path,
		"severity": severity,
		"message": $"{refuses}{unless}: {concat("; ", pod.violations)}",
		"help": "change the pod as the message says, or run it in a namespace with a lower level",
		"related": [pod.level_at],
	}
}

_options := input.options["pod-security-violation"]

_certainty(pod) := ["warning", $" unless {pod.doubt}"] if {
	pod.doubt
} else := ["error", ""]
