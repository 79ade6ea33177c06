package gitlint.rules.changes["crds-not-upgraded_test"]

import data.gitlint.rules.changes["crds-not-upgraded"] as rule

test_a_changed_crd_is_left if {
	some finding in _findings({"changed": ["b.test", "a.test"]})

	startswith(finding.message, "chart version 2.0.0 changes 2 CRDs, such as a.test, in its crds folder")
}

test_a_new_crd_is_created if _findings({"added": ["a.test"]}) == set()

test_skip_leaves_a_new_crd_out if count(_findings({"added": ["a.test"], "policy": "Skip"})) == 1

test_silent_where_they_are_replaced if _findings({"changed": ["a.test"], "policy": "CreateReplace"}) == set()

test_silent_where_a_job_applies_them if _findings({"changed": ["a.test"], "by_job": true}) == set()

_findings(fields) := found if {
	change := {
		"owner": "shop", "at": {}, "version": "2.0.0", "policy": "Create",
		"changed": [], "added": [], "assumes": [],
	}
	found := rule.findings with input as {"internal": {"crds": {"folder_changes": [object.union(change, fields)]}}}
}
