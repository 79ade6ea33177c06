# METADATA
# title: Flux resets what an autoscaler sets
# description: Flux puts spec.replicas back at every interval, and the autoscaler changes it again.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [autoscaled]
package gitlint.rules.upgrades["drift-fight"]

import data.gitlint.lib

findings contains finding if {
	some target in input.autoscaled
	target.reapplied
	not target.ignored
	{target.min, target.max} != {target.replicas}

	autoscaler := lib.named(input.objects[target.autoscaler])
	reset := $"{_resetter(target.owner)} resets replicas to {target.replicas} at every interval"

	finding := {
		"object": target.object,
		"path": ["spec", "replicas"],
		"message": $"{reset}, undoing what {autoscaler} has scaled",
		"help": _help(target.owner.kind),
		"related": [{"object": target.autoscaler, "path": ["spec", "scaleTargetRef"], "label": "the autoscaler"}],
	}
}

_resetter(owner) := $"the drift correction of {lib.named(owner)}" if {
	owner.kind == "HelmRelease"
} else := lib.named(owner)

_help(kind) := "have the chart leave replicas out, or add {paths: [/spec/replicas]} to spec.driftDetection.ignore" if {
	kind == "HelmRelease"
} else := "remove spec.replicas"
