package gitlint.rules.upgrades["retries-unbounded_test"]

import data.gitlint.rules.upgrades["retries-unbounded"] as rule

test_negative_retries if {
	some finding in _findings(-1, null)

	finding.fix.set == [{"path": ["spec", "upgrade", "remediation", "retries"], "value": 3}]
}

test_silent_on_bounded_retries if {
	_findings(0, null) == set()
	_findings(5, null) == set()
}

test_silent_under_retry_on_failure if _findings(-1, "RetryOnFailure") == set()

_findings(retries, strategy) := found if {
	upgrade := {"remediation": {"retries": retries}, "strategy": {"name": strategy}}
	found := rule.findings with input.owners.shop.manifest.spec.upgrade as upgrade
}
