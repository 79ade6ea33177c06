package gitlint.rules.admission["pod-security-violation_test"]

import data.gitlint.rules.admission["pod-security-violation"] as rule

test_says_what_is_refused if {
	some finding in _findings([], [])

	finding.message == "namespace team enforces the baseline level, which refuses this pod: privileged; hostPort"
}

test_silent_on_exemptions if {
	_findings(["team"], []) == set()
	_findings([], ["kata"]) == set()
}

_findings(namespaces, classes) := found if {
	found := rule.findings with input as {
		"options": {"pod-security-violation": {"exempt_namespaces": namespaces, "exempt_runtime_classes": classes}},
		"internal": {"admission": {"insecure_pods": [{
			"object": "web", "path": [], "namespace": "team", "runtime_class": "kata",
			"level": "baseline", "level_at": {}, "violations": ["privileged", "hostPort"], "assumes": [],
		}]}},
	}
}
