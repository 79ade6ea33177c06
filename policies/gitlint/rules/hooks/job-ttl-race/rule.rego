# METADATA
# title: A Job deletes itself while Flux waits for it
# description: Flux looks for the finished Job, finds none, and fails the release or the health check.
# entrypoint: true
# custom:
#   severity: error
#   needs: [workloads]
package gitlint.rules.hooks["job-ttl-race"]

findings contains finding if {
	some job in input.internal.workloads.jobs
	not job.hook
	ttl := input.objects[job.object].manifest.spec.ttlSecondsAfterFinished
	is_number(ttl)
	ttl < 60
	[flux, remark] := _versions[job.vanishing]
	[severity, outcome] := _outcome(ttl)

	finding := {
		"object": job.object,
		"path": ["spec", "ttlSecondsAfterFinished"],
		"severity": severity,
		"message": $"ttlSecondsAfterFinished is {ttl}, so {outcome}, and {flux} fails when an awaited Job is gone",
		"help": $"raise it above the timeout, or {_switches[input.owners[job.owner].kind]}{remark}",
	}
}

_versions := {
	"fails": ["Flux", ""],
	"fails-before-2.8": ["Flux before 2.8", "; if yours is newer, set fluxVersion in .gitlint.yaml"],
}

_outcome(0) := ["error", "the Job is deleted as it ends"]

_outcome(ttl) := ["warning", "the Job can be deleted before the rest is ready"] if ttl > 0

_switches := {
	"HelmRelease": "set disableWaitForJobs under install and upgrade",
	"Kustomization": "leave the Job out of the health checks",
	"ResourceSet": "switch wait off",
}
