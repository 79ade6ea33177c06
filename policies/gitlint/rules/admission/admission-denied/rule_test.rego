package gitlint.rules.admission["admission-denied_test"]

import data.gitlint.rules.admission["admission-denied"] as rule

test_blocks_only_a_sure_denial[name] if {
	some name, [fields, severities, unjudged] in {
		"denied": [{"message": "no"}, ["error"], 0],
		"warned": [{"message": "no", "denies": false}, ["warning"], 0],
		"audited": [{"message": "no", "denies": false, "audits": true, "binding": ""}, ["info"], 0],
		"unknown": [{}, [], 1],
	}
	denial := {
		"object": "web", "path": [], "policy": "p", "binding": "b", "expression": "false",
		"of_pods": false, "denies": true, "assumes": [],
	}
	given := {
		"objects": {"p": {"kind": "Policy", "name": "p"}},
		"internal": {"admission": {"denials": [object.union(denial, fields)]}},
	}

	[finding.severity | some finding in rule.findings] == severities with input as given
	count(rule.unjudged) == unjudged with input as given
}
