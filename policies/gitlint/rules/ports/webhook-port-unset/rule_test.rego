package gitlint.rules.ports["webhook-port-unset_test"]

import data.gitlint.rules.ports["webhook-port-unset"] as rule

test_known_server if {
	some finding in _findings({})

	finding.assumes == []
	contains(finding.message, "binds the node's port 8080 for metrics, because --metrics-bind-address is not set")
	finding.fix == {"flag": "--metrics-bind-address", "flag_value": ":28080"}
}

test_a_container_port_sets_nothing if {
	some finding in _findings({"role": "serving", "port": 9443, "setting": "--webhookServerPort", "intended": 9555})

	contains(finding.message, "port 9443 for serving, not its containerPort 9555")
	finding.fix == {"flag": "--webhookServerPort", "flag_value": "9555"}
}

test_unknown_server_warns_without_a_fix if {
	some finding in _findings({"source": "guess"})

	finding.assumes[0].kind == "outside"
	not finding.fix
}

test_no_fix_without_a_flag if {
	some finding in _findings({"setting": ""})

	contains(finding.message, "because no flag or variable moves it")
	not finding.fix
}

test_uncommon_port_warns if {
	[f.assumes[0].kind | some f in _with({"uncommon": true}, {}, {})] == ["outside"]
}

_probed := {"users": ["its livenessProbe"], "fields": [["probe"]], "next_argument": ["args", 1]}

test_probes_move_with_the_listener if {
	some finding in _with({"probed": true}, _probed, {})

	endswith(finding.help, "and move its livenessProbe with it")
	finding.fix.set == [
		{"path": ["args", 1], "value": "--metrics-bind-address=:28080"},
		{"path": ["probe"], "value": 28080},
	]
}

test_no_fix_that_leaves_something_behind if {
	[f.fix | some f in _with({"probed": true}, _probed, {"template": "a.yaml"})] == [null]
	[f.fix | some f in _with({}, object.union(_probed, {"targeted": true}), {})] == [null]
}

test_silent_on_other_sources[source] if {
	some source in ["flag", "env", "declared", "probe", "node"]

	_findings({"source": source}) == set()
}

test_silent_on_node_agents if _findings({"node_agent": true}) == set()

_findings(changes) := _with(changes, {}, {})

_with(changes, built_in, item) := found if {
	usual := {"container": 0, "port": 8080, "role": "metrics", "source": "default", "setting": "--metrics-bind-address"}
	found := rule.findings with input as {
		"containers": [{"object": "webhook", "name": "server", "path": ["c"]}],
		"objects": {"webhook": item},
		"internal": {"listeners": {"on_nodes": [object.union_n([usual, {"built_in": built_in}, changes])]}},
	}
}
