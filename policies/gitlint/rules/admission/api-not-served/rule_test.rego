package gitlint.rules.admission["api-not-served_test"]

import data.gitlint.rules.admission["api-not-served"] as rule

test_one_assumption_is_one_cause if {
	_finding({"assumes": [{"kind": "version"}]}, "assumed", {}).cause == "extensions/v1beta1"
	_finding({}, "flag", {}).cause == ""
}

test_fixes_only_what_means_the_same if {
	budget := {"kind": "PodDisruptionBudget", "api_version": "policy/v1beta1"}

	_finding(budget, "flag", {"matchLabels": {"app": "web"}}).fix != null
	_finding(budget, "flag", {}).fix == null
	_finding({}, "flag", {}).fix == null
	_finding({"api_version": "batch/v1beta1"}, "flag", {}).fix.set[0].value == "new/v1"
}

test_a_kind_that_never_existed if {
	endswith(_finding({"reason": "unknown", "meant": "Queue"}, "flag", {}).message, "did you mean Queue?")
}

_finding(fields, origin, selector) := finding if {
	api := {"object": "web", "path": ["apiVersion"], "class": "api", "reason": "removed", "meant": "new/v1", "assumes": []}
	item := {"api_version": "extensions/v1beta1", "kind": "Ingress", "manifest": {"spec": {"selector": selector}}}
	some finding in rule.findings with input as {
		"cluster": {"kube": {"text": "1.34.0", "origin": origin}},
		"objects": {"web": object.union(item, fields)},
		"internal": {"admission": {"faults": [object.union(api, fields)]}},
	}
}
