package gitlint.rules.wiring["values-key-unused_test"]

import data.gitlint.rules.wiring["values-key-unused"] as rule

test_offers_the_nearest_key if {
	some finding in _findings({"meant": "resources"})

	finding.message == "chart shop 1.2.0 never reads resource, so the setting has no effect; did you mean resources?"
	finding.values == ["resource"]
}

test_without_a_near_key if {
	some finding in _findings({})

	endswith(finding.message, "has no effect")
}

test_a_typo_that_the_change_adds_is_an_error if {
	some finding in _findings({"meant": "resources"})
	finding.severity == "warning"

	some added in _findings({"meant": "resources", "added_typo": true})
	added.severity == "error"
}

_findings(change) := found if {
	unused := {"release": "shop", "values": ["resource"], "key": "resource"}
	found := rule.findings with input as {
		"owners": {"shop": {"release": {"chart": "shop", "chart_version": "1.2.0"}}},
		"internal": {"values": {"unused": [object.union(unused, change)]}},
	}
}
