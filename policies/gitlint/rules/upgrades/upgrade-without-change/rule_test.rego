package gitlint.rules.upgrades["upgrade-without-change_test"]

import data.gitlint.rules.upgrades["upgrade-without-change"] as rule

test_revision_on_a_shared_branch if {
	[f.at | some f in _findings(_revision(true, true))] == [{"path": ["strategy"]}]
}

test_silent_on_a_tag_or_commit if _findings(_revision(false, true)) == set()

test_silent_on_a_source_for_this_chart_alone if _findings(_revision(true, false)) == set()

test_preserve_values if {
	[f.path | some f in _findings({"preserve_values": true})] == [["spec", "upgrade", "preserveValues"]]
}

test_values_from_its_own_output if {
	some finding in _findings({"own_values": [{"path": ["from"], "object": "secret"}]})

	contains(finding.message, "reads Secret ns/keys, which this release writes")
}

test_no_pin_warns if {
	every wanted in ["", "*", "x.x.x", "latest", ">=0.0.0-0"] {
		_severities(wanted) == ["warning"]
	}
}

test_a_range_informs if {
	every wanted in ["6.x", "1.2", ">=0.4.0 <1.0.0", "~0.0.1"] {
		_severities(wanted) == ["info"]
	}
}

test_a_moving_tag_warns if {
	some finding in _findings({"floating": {"wanted": "main", "tag": true, "at": {}}})

	not finding.severity
	startswith(finding.message, `the tag "main" moves`)
}

test_silent_on_any_other_tag if _findings({"floating": {"wanted": "sha-1a2b3c4", "tag": true, "at": {}}}) == set()

test_silent_on_a_pinned_release if _findings({"preserve_values": false, "own_values": []}) == set()

_severities(wanted) := [object.get(f, "severity", "warning") |
	some f in _findings({"floating": {"wanted": wanted, "at": {}}})
]

_revision(branch, shared) := {"revision": {"at": {"path": ["strategy"]}, "follows_branch": branch, "shared": shared}}

_findings(causes) := found if {
	found := rule.findings with input as {
		"upgrades": [object.union({"release": "shop"}, causes)],
		"objects": {"secret": {"kind": "Secret", "namespace": "ns", "name": "keys"}},
	}
}
