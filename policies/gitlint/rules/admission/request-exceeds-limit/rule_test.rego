package gitlint.rules.admission["request-exceeds-limit_test"]

import data.gitlint.rules.admission["request-exceeds-limit"] as rule

test_names_the_limit_range if {
	limit := {"value": 1, "text": "1", "limit_range": "sizes", "default_at": {"object": "sizes"}}
	some finding in _findings("cpu", 2, limit)

	contains(finding.message, "above its limit of 1 (the default of LimitRange sizes)")
	finding.path == ["c", "resources", "requests", "cpu"]
	finding.related == [{"object": "sizes", "label": "the default"}]
	finding.fix.set == [{"path": ["c", "resources", "limits", "cpu"], "value": "2"}]
}

test_leaves_a_wrong_unit_to_its_own_rule if {
	some finding in _findings("memory", 2, {"value": 0.128, "text": "128m"})

	finding.fix == null
}

test_silent_when_equal if _findings("cpu", 1, {"value": 1, "text": "1000m"}) == set()

_findings(name, request, limit) := found if {
	found := rule.findings with input.containers as [{
		"object": "web", "name": "app", "path": ["c"],
		"requests": {name: {"value": request, "text": $"{request}", "from": "manifest"}}, "limits": {name: limit},
	}]
}
