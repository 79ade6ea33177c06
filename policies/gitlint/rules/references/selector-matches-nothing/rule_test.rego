package gitlint.rules.references["selector-matches-nothing_test"]

import data.gitlint.rules.references["selector-matches-nothing"] as rule

test_a_service_without_pods if {
	some finding in _findings({})

	finding.message == "no Pod has the labels app=wbe, so the Service has no endpoints"
}

test_silent_beside_a_gap if _findings({"unknown": true}) == set()

test_silent_on_an_operators_pods if _findings({"operated": true}) == set()

test_a_near_miss_stands_out_beside_a_gap if {
	some finding in _findings({"unknown": true, "near": {"how": "typo", "text": "app=web", "set": []}})

	endswith(finding.message, "did you mean app=web?")
}

_findings(change) := found if {
	idle := {
		"object": "web", "path": ["spec", "selector"], "selector": "app=wbe", "selects": "Pod", "ports": [],
		"unknown": false, "operated": false, "related": [],
	}

	found := rule.findings with input as {
		"objects": {"web": {"kind": "Service"}},
		"internal": {"references": {"selectors": [object.union(idle, change)]}},
	}
}
