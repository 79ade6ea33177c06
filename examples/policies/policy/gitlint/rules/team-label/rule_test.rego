package gitlint.rules["team-label_test"]

import data.gitlint.rules["team-label"] as rule

test_flags_only_workloads_without_the_label if {
	found := rule.findings with input as {
		"options": {"team-label": {"label": "team"}},
		"by_kind": {"Deployment": ["owned", "orphan"], "Service": ["service"]},
		"objects": {
			"owned": {"manifest": {"metadata": {"labels": {"team": "shop"}}}},
			"orphan": {"manifest": {"metadata": {}}},
			"service": {"manifest": {"metadata": {}}},
		},
	}

	[finding.object | some finding in found] == ["orphan"]
}
