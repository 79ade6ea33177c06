package gitlint.rules.changes["change-skips-hooks_test"]

import data.gitlint.rules.changes["change-skips-hooks"] as rule

_value := {"key": "replicas", "at": {"values": ["replicas"]}}

_bump := {"from": "shop 1.0.0", "to": "shop 1.0.1", "released": true, "at": {"path": ["version"]}}

test_changed_value_names_the_key_and_the_hook if {
	some finding in _findings({"values": [_value]}, ["post-upgrade"], false)

	finding.severity == "error"
	finding.at == _value.at
	finding.message == "the value replicas changes while upgrade hooks are disabled, so the upgrade skips Job migrate"
}

test_new_chart_comes_before_values if {
	some finding in _findings({"chart": _bump, "values": [_value]}, ["pre-upgrade"], false)

	finding.at == _bump.at
	startswith(finding.message, "the chart changes from shop 1.0.0 to shop 1.0.1 ")
}

test_post_rendering_only_warns if _severities({"post_rendering": {"path": ["spec"]}}, false) == {"warning"}

test_doubt_is_an_assumption if {
	_assumed({"values": [_value]}, false) == set()
	_assumed({"values": [_value]}, true) == {"outside"}
	_assumed({"sealed_values": {"path": ["data"]}}, false) == {"outside"}
}

test_silent_where_hooks_run if _findings({"values": [_value]}, [], false) == set()

test_silent_on_other_actions if _findings({"values": [_value]}, ["pre-install", "pre-delete"], false) == set()

test_silent_on_a_chart_that_flux_ignores if {
	_findings({"chart": object.union(_bump, {"released": false})}, ["pre-upgrade"], false) == set()
}

_severities(change, suspended) := {finding.severity | some finding in _findings(change, ["pre-upgrade"], suspended)}

_assumed(change, suspended) := {assumption.kind |
	some finding in _findings(change, ["pre-upgrade"], suspended)
	some assumption in finding.assumes
}

_findings(change, skipped, suspended) := found if {
	found := rule.findings with input as {
		"internal": {"changes": {"releases": [object.union({"object": "release", "values": []}, change)]}},
		"owners": {"release": {"objects": ["job", "web"], "suspended": suspended}},
		"objects": {"job": {"kind": "Job", "name": "migrate", "hook": {"skipped": skipped}}, "web": {}},
	}
}
