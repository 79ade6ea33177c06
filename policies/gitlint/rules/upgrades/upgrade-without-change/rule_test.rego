package gitlint.rules.upgrades["upgrade-without-change_test"]

import data.gitlint.rules.upgrades["upgrade-without-change"] as rule

test_revision_on_a_shared_branch if {
	[f.at | some f in _findings(_revision, {"branch": "main"}, _at("deploy"))] == [{"path": ["strategy"]}]
}

test_silent_on_a_tag_or_commit if {
	every ref in [{"tag": "v1"}, {"commit": "abc"}, {"name": "refs/tags/v1"}] {
		_findings(_revision, ref, _at("deploy")) == set()
	}
}

test_silent_on_a_source_for_this_chart_alone if _findings(_revision, {}, _at("./")) == set()

test_preserve_values if {
	found := _findings({}, {}, {"upgrade": {"preserveValues": true}})

	[f.path | some f in found] == [["spec", "upgrade", "preserveValues"]]
}

test_values_from_its_own_output if {
	some finding in _findings({}, {}, {"valuesFrom": [{"kind": "Secret", "name": "keys"}]})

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
	some finding in _findings(_floating("main"), {"tag": "main"}, {})

	not finding.severity
	startswith(finding.message, `the tag "main" moves`)
}

test_silent_on_any_other_tag if _findings(_floating("sha-1a2b3c4"), {"tag": "sha-1a2b3c4"}, {}) == set()

test_silent_on_a_pinned_release if _findings({"wanted": "1.0.0", "floating": false}, {}, {}) == set()

_severities(wanted) := [object.get(f, "severity", "warning") | some f in _findings(_floating(wanted), {}, {})]

_floating(wanted) := {"wanted": wanted, "floating": true, "wanted_at": {}}

_revision := {"revision_at": {"path": ["strategy"]}}

_at(folder) := {"chart": {"spec": {"chart": folder}}}

_findings(chart, ref, spec) := found if {
	found := rule.findings with input as {
		"owners": {"shop": {"namespace": "ns", "manifest": {"spec": spec}, "objects": ["secret"]}},
		"objects": {"secret": {"kind": "Secret", "namespace": "ns", "name": "keys", "applied": true}},
		"internal": {"owners": {
			"charts": {"shop": chart},
			"sources": {"shop": {"object": "charts", "kind": "GitRepository", "ref": ref}},
		}},
	}
}
