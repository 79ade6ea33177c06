package gitlint.rules.ports["host-port-rollout-deadlock_test"]

import data.gitlint.rules.ports["host-port-rollout-deadlock"] as rule

test_a_daemon_set_blocks if {
	some finding in _findings("DaemonSet", true, [_port(80, "flag", false), _port(443, "declared", true)])

	finding.assumes == []
	contains(finding.message, "port 443")
}

test_an_undeclared_port_may_be_shared if {
	[f.assumes[0].kind | some f in _findings("DaemonSet", true, [_port(80, "flag", false)])] == ["outside"]
}

test_a_deployment_may_find_another_node if {
	[f.assumes[0].kind | some f in _findings("Deployment", true, [_port(80, "declared", true)])] == ["outside"]
}

test_silent_without_a_surge if _findings("DaemonSet", false, [_port(80, "declared", true)]) == set()

test_silent_on_a_guess if _findings("DaemonSet", true, [_port(8080, "guess", false)]) == set()

_port(port, source, declared) := {"container": 0, "port": port, "source": source, "declared": declared}

_findings(kind, surges, listeners) := found if {
	found := rule.findings with input as {
		"objects": {"edge": {"kind": kind}},
		"containers": [{"object": "edge"}],
		"internal": {
			"listeners": {"on_nodes": array.concat([{"port": 10250, "source": "node", "declared": false}], listeners)},
			"workloads": {"rollouts": {"edge": {"must_surge": surges, "surge_path": []}}},
		},
	}
}
