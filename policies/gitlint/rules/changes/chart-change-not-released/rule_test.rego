package gitlint.rules.changes["chart-change-not-released_test"]

import data.gitlint.rules.changes["chart-change-not-released"] as rule

_edit := {"to": "shop 1.2.0", "in_git": true, "released": false, "inert": false, "at": {"file": "Chart.yaml"}}

test_points_at_the_version if {
	some finding in _findings({"chart": _edit})

	finding.at == _edit.at
	contains(finding.message, "shop 1.2.0")
}

test_silent_on_a_new_version if _findings({"chart": object.union(_edit, {"released": true})}) == set()

test_silent_outside_git if _findings({"chart": object.union(_edit, {"in_git": false})}) == set()

test_silent_on_documentation if _findings({"chart": object.union(_edit, {"inert": true})}) == set()

test_silent_on_values if _findings({"values": [{"key": "replicas"}]}) == set()

_findings(change) := found if {
	releases := [object.union({"object": "release"}, change)]
	found := rule.findings with input as {"internal": {"changes": {"releases": releases}}}
}
