package gitlint.rules.wiring["crd-not-ordered_test"]

import data.gitlint.rules.wiring["crd-not-ordered"] as rule

test_beside_its_release if {
	some finding in _findings({})

	finding.assumes == []
	finding.cause == "Kustomization ns/apps needs HelmRelease ns/widgets first"
	startswith(finding.message, "the CRD for Widget comes from HelmRelease ns/widgets, which Kustomization ns/apps")
}

test_a_provider_further_down if _assumed({"cause": "own-descendant"}) == [["new-cluster"]]

test_a_bootstrap_may_bring_the_crd if _assumed({"may_be_bootstrapped": true}) == [["outside"]]

test_silent_where_the_crd_may_be_unrendered if _findings({"may_be_unrendered": true}) == set()

test_a_charts_own_template_blocks_only_a_first_install if {
	_assumed({"cause": "own-template"}) == [[]]
	_assumed({"cause": "own-template", "running": true}) == [["new-cluster"]]
	_assumed({"cause": "own-template", "may_be_unrendered": true}) == [["outside"]]
}

test_a_crd_that_is_off_may_come_from_something_unrendered if {
	_assumed({"cause": "switched-off"}) == [["outside"]]
	_assumed({"cause": "switched-off", "may_be_unrendered": true}) == []

	early := {"object": "first", "cause": "switched-off", "may_be_unrendered": true}
	rule.unjudged == {["first"]} with input.internal.order.early_resources as [early]
}

_assumed(change) := [[assumption.kind | some assumption in finding.assumes] | some finding in _findings(change)]

_findings(change) := found if {
	early := {
		"object": "first", "cause": "own-release", "may_be_bootstrapped": false, "may_be_unrendered": false,
		"owner": {"name": "Kustomization ns/apps"},
		"provider": {"key": "widgets", "name": "HelmRelease ns/widgets"},
	}

	found := rule.findings with input as {
		"objects": {"first": {"kind": "Widget"}},
		"internal": {"order": {"early_resources": [object.union(early, change)]}},
	}
}
