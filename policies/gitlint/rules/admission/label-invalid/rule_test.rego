package gitlint.rules.admission["label-invalid_test"]

import data.gitlint.rules.admission["label-invalid"] as rule

test_blames_flux_only_for_a_chart if {
	contains(_message("HelmRelease", "1.0.0+abc"), "Flux adds")
	contains(_message("HelmRelease", "a b"), "only letters")
	contains(_message("Kustomization", "1.0.0+abc"), "only letters")
}

_message(owner, value) := finding.message if {
	label := {"object": "web", "path": ["chart"], "value": value, "class": "label", "reason": "characters"}
	some finding in rule.findings with input as {
		"objects": {"web": {"owner": {"kind": owner}}},
		"internal": {"admission": {"faults": [label]}},
	}
}
