package gitlint.rules.admission["quota-missing-resources_test"]

import data.gitlint.rules.admission["quota-missing-resources"] as rule

test_names_the_quota_and_the_keys if {
	some finding in _findings(["cpu", "requests.cpu", "limits.memory"], {})

	finding.message == `container "app" lacks limits.memory and requests.cpu, so ResourceQuota compute refuses every pod`
	finding.fix.set == [
		{"path": ["c", "resources", "limits", "memory"], "value": "512Mi"},
		{"path": ["c", "resources", "requests", "cpu"], "value": "100m"},
	]
}

test_new_limit_is_not_below_the_request if {
	some finding in _findings(["limits.cpu"], {"requests": {"cpu": {"value": 2, "text": "2"}}})

	finding.fix.set[0].value == "2"
}

test_silent_when_set if _findings(["cpu"], {"requests": {"cpu": {"value": 0}}}) == set()

test_silent_on_other_quotas if _findings(["pods", "requests.storage", "limits.ephemeral-storage"], {}) == set()

test_silent_on_placeholders if {
	_findings(["cpu"], {"unknown_requests": ["cpu"]}) == set()
	_findings(["limits.cpu"], {"unknown_limits": ["*"]}) == set()
}

_findings(keys, container) := found if {
	containers := [object.union({"object": "web", "path": ["c"], "name": "app"}, container)]
	quota := {"object": "quota", "name": "compute", "keys": keys, "containers": containers}
	found := rule.findings with input.internal.limits as {"quotas": [quota], "made": {}}
}
