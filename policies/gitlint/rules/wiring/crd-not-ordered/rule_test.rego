package gitlint.rules.wiring["crd-not-ordered_test"]

import data.gitlint.rules.wiring["crd-not-ordered"] as rule

test_beside_its_release if {
	some finding in _findings({})

	finding.severity == "error"
	startswith(finding.message, "the CRD for Widget comes from HelmRelease ns/widgets, which Kustomization ns/apps")
}

test_a_provider_further_down_warns if _severities({"cause": "own-descendant"}) == ["warning"]

test_warns_where_a_bootstrap_may_bring_the_crd if {
	some finding in _findings({"may_be_bootstrapped": true})

	finding.severity == "warning"
	endswith(finding.help, "list it under externals")
}

test_silent_where_the_crd_may_be_unrendered if _findings({"may_be_unrendered": true}) == set()

test_a_charts_own_template_blocks_only_a_first_install if {
	_severities({"cause": "own-template"}) == ["error"]
	_severities({"cause": "own-template", "running": true}) == ["warning"]
	_severities({"cause": "own-template", "may_be_unrendered": true}) == ["warning"]
}

test_a_crd_that_is_off_may_come_from_something_unrendered if {
	_severities({"cause": "switched-off"}) == ["warning"]
	_severities({"cause": "switched-off", "may_be_unrendered": true}) == []

	early := {"object": "first", "cause": "switched-off", "may_be_unrendered": true}
	rule.unjudged == {["first"]} with input.internal.order.early_resources as [early]
}

_severities(change) := [finding.severity | some finding in _findings(change)]

_findings(change) := found if {
	early := {
		"object": "first", "cause": "own-release",
		"owner": {"name": "Kustomization ns/apps"},
		"provider": {"key": "widgets", "name": "HelmRelease ns/widgets"},
	}

	found := rule.findings with input as {
		"objects": {"first": {"kind": "Widget"}},
		"internal": {"order": {"early_resources": [object.union(early, change)]}},
	}
}
