package gitlint.rules.ports["host-port-conflict_test"]

import data.gitlint.rules.ports["host-port-conflict"] as rule

_kubelet := {"source": "node", "server": "the kubelet", "declared": false, "rivals": []}

_agent := {"source": "declared", "declared": true, "container": 0, "path": ["a"], "rivals": []}

_other := object.union(_agent, {"container": 1})

_sidecar := object.union(_agent, {"container": 2})

test_kubelet if {
	some finding in _findings([_kubelet], {})

	finding.assumes == []
	contains(finding.message, "TCP port 9100, which the kubelet holds")
	finding.related == []
}

test_daemon_set if {
	some finding in _findings([_agent], {})

	finding.assumes == []
	contains(finding.message, "and so does DaemonSet team/agent")
	finding.related == [{"object": "agent", "path": ["a"], "label": "the other listener"}]
}

test_daemon_set_leaves_no_node_for_a_declared_port if {
	some finding in _findings([_agent], {"declared": true})

	finding.assumes == []
	endswith(finding.message, "stays Pending")
}

test_within_one_pod if _assumptions([_sidecar], {"declared": true}) == [0]

test_deployments_may_meet if _assumptions([_other], {}) == [1]

test_silent_where_deployments_both_declare_it if _assumptions([_other], {"declared": true}) == []

test_silent_without_a_rival if _assumptions([], {}) == []

test_one_finding_names_the_worst_rival if _assumptions([_other, _sidecar], {}) == [0]

test_a_taint_may_part_them if _assumptions([_agent], {"maybe_apart": [0], "declared": true}) == [1]

test_a_guess_only_warns if _assumptions([_agent], {"source": "guess", "declared": true}) == [1]

_assumptions(rivals, changes) := [count(finding.assumes) | some finding in _findings(rivals, changes)]

_findings(rivals, changes) := found if {
	usual := {"port": 9100, "protocol": "TCP", "source": "flag", "declared": false, "container": 3, "path": ["w"]}
	listener := object.union_n([usual, {"rivals": [i | some i, _ in rivals], "maybe_apart": []}, changes])
	found := rule.findings with input as {
		"internal": {"listeners": {"on_nodes": array.concat(rivals, [listener])}},
		"containers": [{"object": "any", "name": "app", "pod": pod} | some pod in [0, 1, 2, 2]],
		"pods": [{"object": name, "kind": kind, "namespace": "team", "name": name} |
			some [kind, name] in [["DaemonSet", "agent"], ["Deployment", "other"], ["Deployment", "webhook"]]
		],
	}
}
