package gitlint.rules.wiring["wait-never-ends_test"]

import data.gitlint.rules.wiring["wait-never-ends"] as rule

test_says_why_no_pod_comes[why] if {
	some why, starts in {"no running pod": [], "only a CronJob": ["on-schedule"], "only after": ["afterwards"]}
	some finding in rule.findings with input as _cluster(starts, false)

	contains(finding.message, why)
	finding.assumes == []
}

test_silent_with_one_running_pod if {
	rule.findings == set() with input as _cluster(["on-schedule", "now"], false)
}

test_unjudged_where_something_else_may_mount_it if {
	rule.findings == set() with input as _cluster([], true)
	rule.unjudged == {["data"]} with input as _cluster([], true)
}

_cluster(starts, other_users) := {
	"objects": {"data": {"owner": {"kind": "HelmRelease", "namespace": "a", "name": "b"}}, "class": {"name": "block"}},
	"internal": {"workloads": {"claims": [{
		"object": "data", "late_class": "class", "awaited": true, "other_users": other_users,
		"mounts": [{"starts": start} | some start in starts],
	}]}},
}
