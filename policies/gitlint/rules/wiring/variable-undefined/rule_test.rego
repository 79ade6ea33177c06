package gitlint.rules.wiring["variable-undefined_test"]

import data.gitlint.rules.wiring["variable-undefined"] as rule

test_strict_flux_refuses_the_build if {
	some finding in _findings(true, "config", {})

	finding.severity == "error"
	finding.message == "${DIR} has no value in Kustomization ns/apps, so Flux 2.x applies nothing of that Kustomization"
	contains(finding.help, "write $${DIR} if")
}

test_lenient_flux_blanks_it if {
	some finding in _findings(false, "repository", {"nearest": "DIRS"})

	finding.severity == "warning"
	endswith(finding.message, "silently replaces it with nothing; did you mean DIRS?")
}

test_says_that_the_version_is_assumed if {
	some finding in _findings(true, "assumed", {})

	contains(finding.message, "Flux 2.x (assumed")
}

_findings(strict, origin, change) := found if {
	owner := {"kind": "Kustomization", "namespace": "ns", "name": "apps"}
	use := {"object": "script", "path": ["data"], "name": "DIR", "text": "${DIR}", "owner": owner}

	found := rule.findings with input as {
		"cluster": {"strict_substitution": strict, "flux": {"text": "2.x", "origin": origin}},
		"internal": {"variables": {"undefined": [object.union(use, change)]}},
	}
}
