package gitlint.rules.run["input-unknown_test"]

import data.gitlint.rules.run["input-unknown"] as rule

test_names_the_field_that_moves if {
	some finding in _findings(false)
	contains(finding.message, "another branch")
}

test_leaves_a_misspelt_branch_to_render_failed if _findings(true) == set()

_findings(misspelt) := found if {
	redirect := {"subject": {"key": "source"}, "path": ["spec", "ref", "branch"], "misspelt": misspelt}
	found := rule.findings with input as {"internal": {"root": {"redirect": redirect}}}
}
