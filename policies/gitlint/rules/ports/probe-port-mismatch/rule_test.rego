package gitlint.rules.ports["probe-port-mismatch_test"]

import data.gitlint.rules.ports["probe-port-mismatch"] as rule

_move := {"from": 8081, "role": "health", "setting": "--health-addr", "path": ["args", 0]}

test_only_a_near_name_is_suggested if {
	[f.fix | some f in _findings({"name": "web", "names": ["http"]})] == [null]
	[f.fix.suggest[0].value | some f in _findings({"name": "htp", "names": ["http"], "nearest": "http"})] == ["http"]
}

test_probe_follows_the_listener if {
	some finding in _findings({"move": object.union(_move, {"to": 9081})})

	contains(finding.message, "asks port 8081, but --health-addr moves the health listener to 9081")
	finding.fix.set == [{"path": ["port"], "value": 9081}]
}

test_listener_is_off if {
	some finding in _findings({"move": _move})

	contains(finding.message, "switches the health listener off")
	finding.fix == null
}

_findings(changes) := found if {
	probe := object.union({"container": 0, "field": "readinessProbe", "path": ["port"]}, changes)
	found := rule.findings with input as {
		"containers": [{"object": "web", "name": "server"}],
		"internal": {"listeners": {"stray_probes": [probe]}},
	}
}
