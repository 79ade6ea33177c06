package gitlint.rules.admission["limitrange-violation_test"]

import data.gitlint.rules.admission["limitrange-violation"] as rule

test_above_the_maximum if {
	some finding in _findings("max", {"request": _amount(3), "limit": _amount(4)})

	finding.message == "the pod is refused: it has a cpu limit of 4, and LimitRange sizes sets a maximum of 2"
	{setting.path[2] | some setting in finding.fix.set} == {"requests", "limits"}
}

test_missing_amounts[bound] if {
	some bound, words in {"min": "no cpu request", "max": "no cpu limit", "maxLimitRequestRatio": "no cpu request"}
	some finding in _findings(bound, {})

	contains(finding.message, words)
	finding.fix == null
}

test_request_that_follows_its_limit if {
	some finding in _findings("min", {"request": {"value": 1, "text": "1", "from": "limit"}, "limit": _amount(1)})

	finding.path == ["c", "resources", "limits", "cpu"]
}

test_ratio if {
	amounts := {"request": _amount(1), "limit": _amount(2)}

	count(_findings("maxLimitRequestRatio", object.union(amounts, {"milli_ratio": 2000.001}))) == 1
	_findings("maxLimitRequestRatio", object.union(amounts, {"milli_ratio": 2000})) == set()
}

test_silent_on_the_bound[bound] if {
	some bound in ["min", "max"]

	_findings(bound, {"request": _amount(2), "limit": _amount(2)}) == set()
}

test_claims_need_no_limit if _findings("max", {"type": "PersistentVolumeClaim", "request": _amount(2)}) == set()

_amount(value) := {"value": value, "text": $"{value}", "from": "manifest"}

_findings(bound, amounts) := found if {
	item := {
		"object": "web", "path": ["c"], "called": "the pod", "type": "Pod", "resource": "cpu",
		"bound": bound, "allowed": _amount(2), "limit_range": "sizes", "bound_at": {},
	}
	found := rule.findings with input.internal.limits.bounded as [object.union(item, amounts)]
}
