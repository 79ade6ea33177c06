# METADATA
# title: A pod breaks its namespace's Pod Security level
# description: The API server refuses every pod that breaks the level in its namespace's enforce label.
# entrypoint: true
# custom:
#   severity: error
#   options: {exempt_namespaces: [], exempt_runtime_classes: []}
#   needs: [admission]
package gitlint.rules.admission["pod-security-violation"]

import data.gitlint.faults

findings contains faults.refusal(finding) if {
	some pod in input.internal.admission.insecure_pods
	not pod.namespace in _options.exempt_namespaces
	not pod.runtime_class in _options.exempt_runtime_classes

	refuses := $"namespace {pod.namespace} enforces the {pod.level} level, which refuses this pod"
	finding := {
		"object": pod.object,
		"path": pod.path,
		"assumes": pod.assumes,
		"message": $"{refuses}: {concat("; ", pod.violations)}",
		"help": "change the pod as the message says, or run it in a namespace with a lower level",
		"related": [pod.level_at],
	}
}

_options := input.options["pod-security-violation"]
