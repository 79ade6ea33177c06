package gitlint.rules.hooks["job-sidecar-never-exits_test"]

import data.gitlint.rules.hooks["job-sidecar-never-exits"] as rule

test_says_what_it_does_not_know if {
	some finding in _findings({"native": "unknown"})

	finding.message == "Istio adds a proxy that keeps running unless it is a native sidecar, so the pod never completes"
}

test_silent_on_native_sidecars if _findings({"native": "yes"}) == set()

test_silent_where_the_job_stops_it if _findings({"stopped": true}) == set()

_findings(changes) := found if {
	sidecar := {"pod": 0, "path": [], "mesh": "Istio", "native": "no", "stopped": false, "opt_out": "a label"}
	found := rule.findings with input as {
		"pods": [{"object": "job", "hooks": []}],
		"internal": {"operators": {"sidecars": [object.union(sidecar, changes)]}},
	}
}
