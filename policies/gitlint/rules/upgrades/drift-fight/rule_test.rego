package gitlint.rules.upgrades["drift-fight_test"]

import data.gitlint.rules.upgrades["drift-fight"] as rule

test_a_kustomization_resets_replicas if {
	some finding in _findings("Kustomization", [], {})

	startswith(finding.message, "Kustomization ns/apps resets replicas to 2 at every interval")
	finding.help == "remove spec.replicas"
}

test_drift_correction_resets_replicas if {
	some finding in _findings("HelmRelease", ["/spec/template"], {})

	startswith(finding.message, "the drift correction of HelmRelease ns/apps")
	contains(finding.help, "driftDetection.ignore")
}

test_silent_with_an_ignore_rule if _findings("Kustomization", ["/spec"], {}) == set()

test_silent_on_a_namesake_of_another_group if {
	_findings("Kustomization", [], {"scaleTargetRef": {"apiVersion": "example.test/v1"}}) == set()
}

test_silent_only_where_all_three_counts_agree if {
	_findings("Kustomization", [], {"maxReplicas": 2}) == set()
	count(_findings("Kustomization", [], {"minReplicas": 3, "maxReplicas": 3})) == 1
}

_findings(owner, ignored, changes) := found if {
	spec := object.union({"scaleTargetRef": {"name": "web"}, "minReplicas": 2, "maxReplicas": 10}, changes)

	found := rule.findings with input as {
		"by_kind": {"HorizontalPodAutoscaler": ["hpa"]},
		"objects": {
			"hpa": {
				"api_version": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "namespace": "ns", "name": "web",
				"manifest": {"spec": spec},
			},
			"Deployment/ns/web": {
				"api_version": "apps/v1", "manifest": {"spec": {"replicas": 2}},
				"owner": {"kind": owner, "namespace": "ns", "name": "apps"},
			},
		},
		"internal": {"owners": {"corrected": {"Deployment/ns/web": ignored}}},
	}
}
