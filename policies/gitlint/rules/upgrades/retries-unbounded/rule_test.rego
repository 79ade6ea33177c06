package gitlint.rules.upgrades["retries-unbounded_test"]

import data.gitlint.rules.upgrades["retries-unbounded"] as rule

test_negative_retries if {
	some finding in _findings(-1, true)

	finding.fix.set == [{"path": ["spec", "upgrade", "remediation", "retries"], "value": 3}]
}

test_silent_on_bounded_retries if {
	_findings(0, true) == set()
	_findings(5, true) == set()
}

test_silent_under_retry_on_failure if _findings(-1, false) == set()

_findings(retries, remediates) := found if {
	found := rule.findings with input.upgrades as [{"release": "shop", "retries": retries, "remediates": remediates}]
}
