package gitlint.rules.wiring["dependency-unresolved_test"]

import data.gitlint.rules.wiring["dependency-unresolved"] as rule

test_a_missing_target if {
	some finding in _missing({})

	finding.message == "Kustomization ns/apps depends on Kustomization ns/db, which does not exist, so it waits for ever"
	not finding.fix
}

test_a_target_of_another_kind if {
	some finding in _missing({"namesakes": [{"kind": "HelmRelease", "namespace": "ns", "name": "db"}]})

	endswith(finding.message, "HelmRelease ns/db has that name, but another kind")
}

test_a_target_in_another_namespace if {
	some finding in _missing({"namesakes": [_elsewhere("data")]})

	finding.fix.suggest == [{"path": ["spec", "dependsOn", 0, "namespace"], "value": "data"}]
}

test_no_fix_between_two_namespaces if {
	some finding in _missing({"namesakes": [_elsewhere("a"), _elsewhere("b")]})

	not finding.fix
}

test_a_misspelt_target if {
	some finding in _missing({"nearest": "dbs"})

	endswith(finding.message, "did you mean dbs?")
}

test_silent_where_the_target_may_be_unrendered if _missing({"may_be_unrendered": true}) == set()

test_a_cycle_names_each_link if {
	some finding in _cycle("health")

	finding.severity == "error"
	contains(finding.message, "ns/a depends on Kustomization ns/b, which waits for the health of Kustomization ns/a")
	[place.object | some place in finding.related] == ["b"]
}

test_a_cycle_that_only_a_new_cluster_meets if [f.severity | some f in _cycle("creation")] == ["warning"]

_owner(name) := {"key": name, "kind": "Kustomization", "namespace": "ns", "name": name}

_elsewhere(namespace) := object.union(_owner("db"), {"namespace": namespace})

_missing(change) := found if {
	missing := {
		"owner": _owner("apps"), "path": ["spec", "dependsOn", 0, "name"], "may_be_unrendered": false,
		"kind": "Kustomization", "namespace": "ns", "name": "db", "namesakes": [],
	}

	found := rule.findings with input.missing_dependencies as [object.union(missing, change)]
}

_cycle(why) := found if {
	found := rule.findings with input.dependency_cycles as [{"steps": [
		{"from": _owner("a"), "to": _owner("b"), "why": "dependsOn", "path": ["x"]},
		{"from": _owner("b"), "to": _owner("a"), "why": why, "path": ["y"]},
	]}]
}
