# METADATA
# title: A rollout needs the volume that the old pod holds
# description: The new pod must start before the old one stops, and only one of them can mount the claim.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [workloads]
package gitlint.rules.upgrades["rollout-deadlock"]

import data.gitlint.lib

findings contains finding if {
	some key, claims in _exclusive_claims
	input.objects[key].kind == "Deployment"
	rollout := input.internal.workloads.rollouts[key]
	rollout.must_surge

	# A claim for one pod sorts last, and no placement helps against it.
	[exclusive, claim, path] := max(claims)
	[exclusive, rollout.one_node] != ["node", true]
	holds := $"{lib.named(input.objects[claim])} is {_modes[exclusive]}"

	finding := {
		"object": key,
		"path": path,
		"key": "claim",
		"message": $"a rollout starts the new pod before the old one stops, and {holds}, so {_outcomes[exclusive]}",
		"help": "set strategy.rollingUpdate to maxSurge: 0 and maxUnavailable: 1, or the strategy to Recreate",
		"related": [{"object": claim, "path": ["spec", "accessModes"], "label": "the claim"}],
		"assumes": lib.assuming(exclusive == "node", "outside", _several_nodes),
	}
}

_exclusive_claims[mount.object] contains [claim.exclusive, claim.object, mount.path] if {
	some claim in input.internal.workloads.claims
	claim.exclusive != ""
	some mount in claim.mounts
}

_modes := {"node": "ReadWriteOnce", "pod": "ReadWriteOncePod"}

_outcomes := {"node": "on another node it waits for ever", "pod": "it waits for ever"}

_several_nodes := "the volume is a disk that several nodes can attach in turn; if not, waive this under `ignore`"
