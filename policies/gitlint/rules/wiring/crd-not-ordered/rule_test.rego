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

test_a_charts_own_template_blocks_only_a_first_install if {
	_unordered({"cause": "own-template"}) == ["error"]
	_unordered({"cause": "own-template", "running": true}) == ["warning"]
	_unordered({"cause": "own-template", "may_be_unrendered": true}) == ["warning"]
}

test_a_crd_that_is_off_may_come_from_something_unrendered if {
	_unordered({"cause": "switched-off"}) == ["warning"]
	_unordered({"cause": "switched-off", "may_be_unrendered": true}) == []

	use := {"object": "first", "cause": "switched-off", "may_be_unrendered": true}
	rule.unjudged == {["first"]} with input as {"internal": {"crds": {"unordered": [use]}}}
}

_unordered(change) := [finding.severity | some finding in found] if {
	found := rule.findings with input as {
		"objects": {"first": {"kind": "Widget"}},
		"internal": {"crds": {"unordered": [object.union({"object": "first", "provider": "the chart"}, change)]}},
	}
}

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
