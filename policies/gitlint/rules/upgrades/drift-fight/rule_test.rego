package gitlint.rules.upgrades["drift-fight_test"]

import data.gitlint.rules.upgrades["drift-fight"] as rule

test_a_kustomization_resets_replicas if {
	some finding in _findings({})

	startswith(finding.message, "Kustomization ns/apps resets replicas to 2 at every interval")
	finding.help == "remove spec.replicas"
}

test_drift_correction_resets_replicas if {
	some finding in _findings({"owner": {"kind": "HelmRelease"}})

	startswith(finding.message, "the drift correction of HelmRelease ns/apps")
	contains(finding.help, "driftDetection.ignore")
}

test_silent_without_drift_correction if _findings({"reapplied": false}) == set()

test_silent_with_an_ignore_rule if _findings({"ignored": true}) == set()

test_silent_only_where_all_three_counts_agree if {
	_findings({"max": 2}) == set()
	count(_findings({"min": 3, "max": 3})) == 1
}

_findings(change) := found if {
	target := {
		"object": "web", "owner": {"kind": "Kustomization", "namespace": "ns", "name": "apps"}, "autoscaler": "hpa",
		"replicas": 2, "min": 2, "max": 10, "reapplied": true, "ignored": false,
	}

	found := rule.findings with input as {
		"autoscaled": [object.union(target, change)],
		"objects": {"hpa": {"kind": "HorizontalPodAutoscaler", "namespace": "ns", "name": "web"}},
	}
}
