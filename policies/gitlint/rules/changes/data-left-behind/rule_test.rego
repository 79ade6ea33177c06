package gitlint.rules.changes["data-left-behind_test"]

import data.gitlint.rules.changes["data-left-behind"] as rule

_renamed := {"object": "db", "formerly": "team/pg", "claim": "files-pg-0", "moved": false}

test_rename_names_the_old_claim if {
	some finding in _findings([_renamed])

	finding.path == ["metadata", "name"]
	contains(finding.message, "stays behind in files-pg-0")
}

test_move_points_at_the_namespace if {
	some finding in _findings([object.union(_renamed, {"moved": true})])

	finding.path == ["metadata", "namespace"]
}

_findings(changes) := found if {
	found := rule.findings with input as {"internal": {"changes": {"left_behind": changes}}}
}
