package gitlint.rules.wiring["variable-not-substituted_test"]

import data.gitlint.rules.wiring["variable-not-substituted"] as rule

test_names_the_owner_and_one_that_has_the_variable if {
	some finding in rule.findings with input.internal.variables as _facts("no-post-build", false)

	finding.message == "${DOMAIN} reaches the cluster as text, because Kustomization ns/apps has no variables"
	endswith(finding.help, "as Kustomization ns/infra has")
	finding.path == ["data", "host"]
}

test_a_webhook_may_add_the_post_build if {
	facts := _facts("no-post-build", true)

	count(rule.findings) == 0 with input.internal.variables as facts
	count(rule.unjudged) == 1 with input.internal.variables as facts
}

test_a_webhook_mends_no_other_cause if {
	every why in ["disabled", "encoded", "chart"] {
		count(rule.findings) == 1 with input.internal.variables as _facts(why, true)
	}
}

_facts(why, mutated) := {"mutated": mutated, "kept": [{
	"at": {"object": "site", "path": ["data", "host"], "text": "${DOMAIN}"},
	"name": "DOMAIN",
	"why": why,
	"owner": "Kustomization ns/apps",
	"definer": "Kustomization ns/infra",
}]}
