package gitlint.rules.admission["access-denied_test"]

import data.gitlint.rules.admission["access-denied"] as rule

test_names_the_account_and_the_right if {
	some finding in rule.findings with input as _given({})

	finding.message == "Kustomization team/apps acts as the account team/deployer, which may not patch nodes"
}

test_names_the_account_that_was_meant if {
	some finding in rule.findings with input as _given({"meant": "deploy"})

	finding.help == "write deploy"
}

test_only_counts_what_something_unrendered_may_allow if {
	rule.findings == set() with input as _given({"unknown": true})
	count(rule.unjudged) == 1 with input as _given({"unknown": true})
}

_given(fields) := {
	"objects": {"apps": {"kind": "Kustomization", "namespace": "team", "name": "apps"}},
	"internal": {"admission": {"forbidden": [object.union(request, fields)]}},
} if {
	request := {
		"object": "node", "path": ["kind"], "owner": "apps", "account": "team/deployer",
		"reason": "apply", "action": "patch nodes", "unknown": false, "assumes": [],
	}
}
