# METADATA
# title: A hook Job can be left behind
# description: Without before-hook-creation, a Job from an earlier run is in the way of the next one.
# entrypoint: true
# custom:
#   severity: warning
#   fixable: true
#   needs: [workloads]
package gitlint.rules.hooks["hook-leftover"]

import data.gitlint.releases

findings contains finding if {
	some job in input.internal.workloads.jobs
	hook := input.objects[job.object].hook
	not hook.name_varies
	input.objects[job.object].manifest.metadata.name != ""
	hook.delete_policies != []
	not "before-hook-creation" in hook.delete_policies

	path := ["metadata", "annotations", "helm.sh/hook-delete-policy"]
	policy := trim_right(concat(",", array.concat(["before-hook-creation"], hook.delete_policies)), ",")

	finding := {
		"object": job.object,
		"path": path,
		"message": $"the hook's delete policy lacks before-hook-creation, so {_outcome(hook.delete_policies)}",
		"cause": releases.chart_cause(job.object),
		"help": "add before-hook-creation to the policy",
		"fix": {"literal": true, "set": [{"path": path, "value": policy}]},
	}
}

_outcome(policies) := "a finished Job stays, and the next run fails on it or skips the hook" if {
	not "hook-succeeded" in policies
} else := "a failed Job stays and fails every later attempt until someone deletes it" if {
	not "hook-failed" in policies
} else := "a Job that outlives a restart of helm-controller is in the way of the next attempt"
