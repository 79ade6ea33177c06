package gitlint.rules.hooks["hook-zero-backoff_test"]

import data.gitlint.rules.hooks["hook-zero-backoff"] as rule

test_no_retry if {
	some finding in _findings({"backoff_limit": 0, "runs": ["pre-install", "post-upgrade"]}, [])

	finding.severity == "error"
	endswith(finding.message, "fails the install or upgrade, which Flux does not retry")
	contains(finding.help, "spec.install.remediation.retries and spec.upgrade.remediation.retries")
	finding.fix.set == [{"path": ["spec", "backoffLimit"], "value": 3}]
}

test_one_restart_is_no_retry if _severities({"backoff_limit": 1, "restart_policy": "OnFailure"}, []) == ["error"]

test_silent_with_a_retry if {
	_severities({"backoff_limit": 1}, []) == []
	_severities({"backoff_limit": 2, "restart_policy": "OnFailure"}, []) == []
}

test_silent_when_unset if _severities({"restart_policy": "OnFailure"}, []) == []

test_warns_where_flux_retries_each_action_of_the_hook if {
	_severities({"backoff_limit": 0}, ["upgrade"]) == ["warning"]
	_severities({"backoff_limit": 0}, ["install"]) == ["error"]
	_severities({"backoff_limit": 0, "runs": ["pre-install", "pre-upgrade"]}, ["upgrade"]) == ["error"]
}

test_warns_on_other_events if {
	_severities({"backoff_limit": 0, "runs": ["pre-delete", "post-rollback", "test"]}, []) == ["warning"]
}

test_a_delete_hook_assumes_an_uninstall if {
	some finding in _findings({"backoff_limit": 0, "runs": ["pre-delete"]}, [])

	finding.assumes[0].kind == "uninstall"
}

_severities(job, retried) := [finding.severity | some finding in _findings(job, retried)]

_findings(job, retried) := found if {
	spec := {
		"backoffLimit": object.get(job, "backoff_limit", null),
		"template": {"spec": {"restartPolicy": object.get(job, "restart_policy", "Never")}},
	}
	runs := object.get(job, "runs", ["pre-upgrade"])
	found := rule.findings with input as {
		"objects": {"job": {"manifest": {"spec": spec}}},
		"owners": {"release": {"manifest": {"spec": {action: {"remediation": {"retries": 1}} | some action in retried}}}},
		"internal": {"workloads": {"jobs": [{"object": "job", "owner": "release", "hook": true, "runs": runs}]}},
	}
}
