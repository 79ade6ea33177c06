package gitlint.rules.changes["immutable-field-changed_test"]

import data.gitlint.rules.changes["immutable-field-changed"] as rule

test_names_the_field if {
	_verdicts({}) == {[[], "spec.selector changes but is immutable, so the API server refuses the update"]}
}

test_shrinking_claim if {
	some [_, message] in _verdicts({"field": "size", "shrinks": true, "stateful": true})

	startswith(message, "size shrinks")
}

test_force_does_not_excuse_a_stateful_object if {
	some [assumes, message] in _verdicts({"forced": true, "stateful": true})

	assumes == []
	contains(message, "force deletes")
}

test_doubt_is_an_assumption if {
	some [assumes, _] in _verdicts({"doubt": "it has not expired"})

	assumes == [{"kind": "outside", "text": "it has not expired"}]
}

test_silent_on_a_forced_stateless_object if _verdicts({"forced": true}) == set()

_verdicts(change) := {[finding.assumes, finding.message] | some finding in found} if {
	plain := {"object": "web", "field": "spec.selector", "path": [], "shrinks": false, "forced": false, "stateful": false}
	found := rule.findings with input as {"internal": {"changes": {"immutable": [object.union(plain, change)]}}}
}
