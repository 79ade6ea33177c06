# METADATA
# title: A mesh's sidecar outlives a Job
# description: The proxy keeps running when the Job's work is done, so the Job never completes.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [operators]
package gitlint.rules.hooks["job-sidecar-never-exits"]

import data.gitlint.lib

findings contains finding if {
	some sidecar in input.internal.operators.sidecars
	not sidecar.stopped
	doubt := _doubts[sidecar.native]
	pod := input.pods[sidecar.pod]

	finding := {
		"object": pod.object,
		"path": sidecar.path,
		"message": $"{sidecar.mesh} adds a proxy that keeps running{doubt}, so {_outcome(pod)}",
		"assumes": lib.assuming(
			sidecar.native == "unknown", "outside",
			"the mesh injects no native sidecars; the pod's annotation for them settles it",
		),
		"help": $"give the pod {sidecar.opt_out}, or switch the mesh to native sidecars",
	}
}

_doubts := {"no": "", "unknown": " unless it is a native sidecar"}

_outcome(pod) := "the hook never ends and its Helm action times out" if {
	pod.hooks != []
} else := "the pod never completes"
