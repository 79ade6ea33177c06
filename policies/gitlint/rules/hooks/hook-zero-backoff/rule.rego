# METADATA
# title: A hook Job has no retry
# description: One evicted or failed pod fails the hook, and with it the Helm action.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [workloads]
package gitlint.rules.hooks["hook-zero-backoff"]

import data.gitlint.lib
import data.gitlint.releases

findings contains finding if {
	some job in input.internal.workloads.jobs
	job.hook
	setting := _setting(job.object)
	unretried := [action |
		some action in ["install", "upgrade"]
		strings.any_suffix_match(job.runs, action)
		not releases.retried(job.owner, action)
	]
	assumes := lib.on_uninstall(job.runs)
	[severity, outcome] := _outcome(unretried, assumes)

	finding := {
		"object": job.object,
		"path": ["spec", "backoffLimit"],
		"severity": severity,
		"assumes": assumes,
		"cause": releases.chart_cause(job.object),
		"message": $"hook Job has {setting}, so one failed pod fails {outcome}",
		"help": $"set backoffLimit to 3, if the hook is safe to run twice{_retry(unretried)}",
		"fix": {"set": [{"path": ["spec", "backoffLimit"], "value": 3}]},
	}
}

_setting(job) := "backoffLimit 0" if input.objects[job].manifest.spec.backoffLimit == 0

# The Job controller compares restarts with >=, and failed pods with >.
_setting(job) := "backoffLimit 1 with restartPolicy OnFailure" if {
	input.objects[job].manifest.spec.backoffLimit == 1
	input.objects[job].manifest.spec.template.spec.restartPolicy == "OnFailure"
}

_outcome(unretried, assumes) := ["error", $"the {concat(" or ", unretried)}, which Flux does not retry"] if {
	unretried != []
} else := ["error", "the uninstall"] if {
	assumes != []
} else := ["warning", "the whole Helm action"]

_retry(unretried) := $"; to lift the block without that, set {lib.listed(settings)} to 3 on the HelmRelease" if {
	settings := [$"spec.{action}.remediation.retries" | some action in unretried]
	settings != []
} else := ""
