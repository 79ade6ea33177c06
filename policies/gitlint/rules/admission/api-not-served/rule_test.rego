package gitlint.rules.admission["api-not-served_test"]

import data.gitlint.rules.admission["api-not-served"] as rule

test_blocks_only_what_is_sure[$"{reason} {origin}"] if {
	some [reason, origin, severity] in [
		["removed", "flag", "error"], ["removed", "assumed", "warning"], ["not-yet", "config", "error"],
		["crd", "assumed", "error"], ["no-such-version", "assumed", "error"],
		["optional", "flag", "warning"], ["unlisted", "flag", "warning"],
	]

	_finding({"reason": reason}, origin, {}).severity == severity
}

test_fixes_only_what_means_the_same if {
	budget := {"kind": "PodDisruptionBudget", "api_version": "policy/v1beta1"}

	_finding(budget, "flag", {"matchLabels": {"app": "web"}}).fix != null
	_finding(budget, "flag", {}).fix == null
	_finding({}, "flag", {}).fix == null
	_finding({"api_version": "batch/v1beta1"}, "flag", {}).fix.set[0].value == "new/v1"
}

test_a_kind_that_never_existed[severity] if {
	some [doubt, severity] in [[{}, "error"], [{"doubt": "it is new"}, "warning"]]
	finding := _finding(object.union({"reason": "unknown", "meant": "Queue"}, doubt), "flag", {})

	finding.severity == severity
	endswith(finding.message, "did you mean Queue?")
}

_finding(fields, origin, selector) := finding if {
	api := {"object": "web", "path": ["apiVersion"], "class": "api", "reason": "removed", "meant": "new/v1"}
	item := {"api_version": "extensions/v1beta1", "kind": "Ingress", "manifest": {"spec": {"selector": selector}}}
	some finding in rule.findings with input as {
		"cluster": {"kube": {"text": "1.34.0", "origin": origin}},
		"objects": {"web": object.union(item, fields)},
		"internal": {"admission": {"faults": [object.union(api, fields)]}},
	}
}
