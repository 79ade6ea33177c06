package gitlint.rules.wiring["dependency-unresolved_test"]

import data.gitlint.rules.wiring["dependency-unresolved"] as rule

test_a_missing_target if {
	some finding in _missing({})

	finding.message == "Kustomization ns/apps depends on Kustomization ns/db, which does not exist, so it waits for ever"
	finding.path == ["spec", "dependsOn", 0]
	not finding.fix
}

test_a_near_miss_is_suggested if {
	settings := [{"path": ["spec", "dependsOn", 0, "namespace"], "value": "data"}]
	some finding in _missing({"near": {"how": "namespace", "text": "Kustomization data/db", "set": settings}})

	finding.fix.suggest == settings
}

test_silent_where_the_target_may_be_unrendered if _missing({"unknown": true}) == set()

test_a_cycle_names_each_link if {
	some finding in _cycle("health")

	finding.assumes == []
	startswith(finding.message, "a depends on b, which waits for the health of a")
	[place.object | some place in finding.related] == ["b"]
}

test_a_cycle_that_only_a_new_cluster_meets if [f.assumes[0].kind | some f in _cycle("creation")] == ["new-cluster"]

_missing(change) := found if {
	broken := {
		"object": "apps", "path": ["spec", "dependsOn", 0, "name"], "role": "dependency", "lacks": "object",
		"target": {"kind": "Kustomization", "namespace": "ns", "name": "db"}, "related": [],
		"assumes": [], "part": "",
	}

	found := rule.findings with input as {
		"owners": {"apps": {"kind": "Kustomization", "namespace": "ns", "name": "apps"}},
		"internal": {"references": {"broken": [object.union(broken, change)]}},
	}
}

_cycle(why) := found if {
	[a, b] := [{"key": "a", "name": "a"}, {"key": "b", "name": "b"}]

	found := rule.findings with input.internal.order.cycles as [[
		{"from": a, "to": b, "why": "dependsOn", "path": ["x"]},
		{"from": b, "to": a, "why": why, "path": ["y"]},
	]]
}
