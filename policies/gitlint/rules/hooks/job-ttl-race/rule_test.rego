package gitlint.rules.hooks["job-ttl-race_test"]

import data.gitlint.rules.hooks["job-ttl-race"] as rule

test_severity_follows_the_ttl[$"{ttl}"] if {
	some [ttl, want] in [[0, ["error"]], [20, ["warning"]], [59, ["warning"]], [60, []], [-1, []]]

	[finding.severity | some finding in _findings({"ttl": ttl, "vanishing": "fails"})] == want
}

test_says_that_the_version_is_not_known if {
	some finding in _findings({"ttl": 0, "vanishing": "fails-before-2.8"})

	contains(finding.message, "Flux before 2.8 fails")
	contains(finding.help, "set fluxVersion")
}

test_silent_where_flux_expects_it if _findings({"ttl": 0, "vanishing": "passes"}) == set()

test_silent_without_a_ttl if _findings({}) == set()

_findings(job) := found if {
	found := rule.findings with input as {
		"objects": {"job": {"manifest": {"spec": {"ttlSecondsAfterFinished": object.get(job, "ttl", null)}}}},
		"owners": {"shop": {"kind": "HelmRelease"}},
		"internal": {"workloads": {"jobs": [object.union({"object": "job", "owner": "shop"}, job)]}},
	}
}
