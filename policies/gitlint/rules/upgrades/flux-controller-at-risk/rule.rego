# METADATA
# title: helm-controller is too small or too old
# description: A helm-controller that dies during an upgrade repeats it, or leaves the release stuck.
# entrypoint: true
# custom:
#   severity: warning
#   fixable: true
#   needs: [owners]
package gitlint.rules.upgrades["flux-controller-at-risk"]

import data.gitlint.lib

findings contains finding if {
	some controller in input.internal.owners.helm_controllers
	controller.memory_limit.value < 1024 * lib.mebibyte

	problem := $"helm-controller's memory limit is {lib.amount_text(controller.memory_limit)}, under the 1Gi it ships with"

	finding := object.union(_fix(controller), {
		"object": controller.object,
		"key": "memory",
		"at": controller.limit_at,
		"message": $"{problem}; each time it is OOM-killed during an upgrade, that upgrade starts again",
		"help": "raise the limit to 1Gi or more",
	})
}

findings contains finding if {
	flux := input.cluster.flux
	[flux.major, flux.minor] < [2, 2]

	some controller in input.internal.owners.helm_controllers

	version := $"Flux {flux.text} (from the {flux.origin})"

	finding := {
		"object": controller.object,
		"key": "version",
		"path": controller.version_path,
		"message": $"{version} is older than 2.2: if helm-controller dies during an upgrade, the release stays stuck",
		"help": "upgrade Flux",
	}
}

# A limit inside the text of a FluxInstance's patch is no field that could be set.
_fix(controller) := {} if {
	input.objects[controller.object].kind == "FluxInstance"
} else := {"fix": {"set": [{"path": controller.limit_at.path, "value": "1Gi"}]}}
