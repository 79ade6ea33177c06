package gitlint.rules.wiring["crd-not-ordered_test"]

import data.gitlint.rules.wiring["crd-not-ordered"] as rule

test_beside_its_release if {
	some finding in _findings({})

	finding.severity == "error"
	startswith(finding.message, "the CRD for Widget comes from HelmRelease ns/widgets, which Kustomization ns/apps")
}

test_a_provider_further_down_warns if {
	[f.severity | some f in _findings({"beside": false})] == ["warning"]
	[f.severity | some f in _findings({"provider": {"kind": "Kustomization"}})] == ["warning"]
}

test_warns_where_a_bootstrap_may_bring_the_crd if {
	some finding in _findings({"bootstrapped_by_helm": true})

	finding.severity == "warning"
	endswith(finding.help, "list it under externals")
}

test_only_the_warning_is_not_repeated if {
	count(_findings({"repeat": true})) == 1
	_findings({"repeat": true, "bootstrapped_by_helm": true}) == set()
}

test_silent_where_the_crd_may_be_unrendered if _findings({"may_be_unrendered": true}) == set()

_findings(change) := found if {
	early := {
		"object": "first", "beside": true, "may_be_unrendered": false,
		"owner": {"kind": "Kustomization", "namespace": "ns", "name": "apps"},
		"provider": {"key": "widgets", "kind": "HelmRelease", "namespace": "ns", "name": "widgets"},
	}

	found := rule.findings with input as {
		"objects": {"first": {"kind": "Widget"}},
		"early_resources": [object.union(early, change)],
	}
}
