# METADATA
# title: A workload waits for a hook that waits for the workload
# description: Flux runs post-install hooks only once the workloads are ready, so the release times out.
# entrypoint: true
# custom:
#   severity: error
#   needs: [references]
package gitlint.rules.hooks["hook-wait-deadlock"]

import data.gitlint.references

findings contains finding if {
	some broken in input.internal.references.broken
	broken.lacks == "later"
	broken.part in {"install", "upgrade"}

	[action, kind] := [broken.part, broken.target.kind]
	what := $"{kind} {broken.target.name}, a post-{action} hook that runs only once the pod is ready"

	finding := {
		"object": broken.object,
		"path": broken.path,
		"key": $"{kind}/{broken.target.name}",
		"message": $"the pod cannot start without {what}, so the {action} times out",
		"help": $"make the {kind} an ordinary object or a pre-{action} hook, or set spec.{action}.disableWait",
		"related": broken.related,
		"assumes": broken.assumes,
		"cause": references.cause(broken),
	}
}
