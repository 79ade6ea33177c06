package gitlint.rules.changes["limit-lowered_test"]

import data.gitlint.rules.changes["limit-lowered"] as rule

_high := {"value": 4096, "text": "4Gi"}

_setting := {"file": "patch.yaml", "line": 7}

test_setting_that_stopped_applying_is_an_error if {
	some finding in _findings({"before": _high, "old_setting": _setting, "renamed_from": "Deployment team/web"})

	finding.severity == "error"
	contains(finding.message, "(formerly in Deployment team/web) falls from 4Gi to 512Mi")
	finding.related[0].line == 7
}

test_overridden_setting_only_warns if {
	_severities({"before": _high, "old_setting": _setting, "overridden": true}) == {"warning"}
}

test_edited_limit_or_chart_default_only_warns if _severities({"before": _high}) == {"warning"}

test_first_limit_only_warns if _severities({}) == {"warning"}

test_silent_unless_lower if {
	_findings({"before": {"value": 512, "text": "0.5Gi"}}) == set()
	_findings({"before": {"value": 511, "text": "511Mi"}}) == set()
}

_severities(change) := {finding.severity | some finding in _findings(change)}

_findings(change) := found if {
	limits := {"memory": {"value": 512, "text": "512Mi"}}
	found := rule.findings with input as {
		"internal": {"changes": {"limits": [object.union({"container": 0, "overridden": false}, change)]}},
		"containers": [{"object": "web", "name": "app", "path": ["c"], "limits": limits}],
	}
}
