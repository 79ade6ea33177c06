package gitlint.rules.changes["immutable-field-changed_test"]

import data.gitlint.rules.changes["immutable-field-changed"] as rule

test_names_the_field if {
	_verdicts({}) == {["error", "spec.selector changes but is immutable, so the API server refuses the update"]}
}

test_shrinking_claim if {
	some [_, message] in _verdicts({"field": "size", "shrinks": true, "stateful": true})

	startswith(message, "size shrinks")
}

test_force_does_not_excuse_a_stateful_object if {
	some [severity, message] in _verdicts({"forced": true, "stateful": true})

	severity == "error"
	contains(message, "force deletes")
}

test_doubt_only_warns if {
	some [severity, message] in _verdicts({"doubt": "it has expired"})

	severity == "warning"
	endswith(message, " unless it has expired")
}

test_silent_on_a_forced_stateless_object if _verdicts({"forced": true}) == set()

_verdicts(change) := {[finding.severity, finding.message] | some finding in found} if {
	plain := {"object": "web", "field": "spec.selector", "path": [], "shrinks": false, "forced": false, "stateful": false}
	found := rule.findings with input as {"internal": {"changes": {"immutable": [object.union(plain, change)]}}}
}
