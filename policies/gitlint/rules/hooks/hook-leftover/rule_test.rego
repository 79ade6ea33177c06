package gitlint.rules.hooks["hook-leftover_test"]

import data.gitlint.rules.hooks["hook-leftover"] as rule

test_says_which_job_stays[outcome] if {
	some outcome, policies in {
		"a failed Job": ["hook-succeeded"],
		"a finished Job": ["hook-failed"],
		"a restart": ["hook-succeeded", "hook-failed"],
	}
	some finding in _findings(policies, true)

	contains(finding.message, outcome)
	finding.fix.set[0].value == $"before-hook-creation,{concat(",", policies)}"
}

test_an_empty_annotation_is_a_policy if {
	some finding in _findings([""], true)

	finding.fix.set[0].value == "before-hook-creation"
}

test_silent_without_a_policy if _findings([], true) == set()

test_silent_when_replaced if _findings(["hook-succeeded", "before-hook-creation"], true) == set()

test_silent_on_names_that_vary if _findings(["hook-succeeded"], false) == set()

_findings(policies, fixed) := found if {
	found := rule.findings with input as {
		"objects": {"a": {
			"manifest": {"metadata": {"name": "a"}},
			"hook": {"delete_policies": policies, "name_varies": fixed == false},
		}},
		"internal": {"workloads": {"jobs": [{"object": "a"}]}},
	}
}
