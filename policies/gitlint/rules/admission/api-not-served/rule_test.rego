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
	some [doubtful, severity] in [[false, "error"], [true, "warning"]]
	some finding in rule.findings with input as {
		"objects": {"q": {"api_version": "mq.example.test/v1", "kind": "Qeue"}},
		"internal": {"server": {"unknown_apis": [{"object": "q", "field": "kind", "meant": "Queue", "doubtful": doubtful}]}},
	}

	finding.severity == severity
	endswith(finding.message, "did you mean Queue?")
}

_finding(fields, origin, selector) := finding if {
	api := {
		"object": "web", "api_version": "extensions/v1beta1", "kind": "Ingress",
		"reason": "removed", "minor": 22, "replacement": "new/v1",
	}
	some finding in rule.findings with input as {
		"cluster": {"kube": {"text": "1.34.0", "origin": origin}},
		"objects": {"web": {"manifest": {"spec": {"selector": selector}}}},
		"unserved_apis": [object.union(api, fields)],
	}
}
