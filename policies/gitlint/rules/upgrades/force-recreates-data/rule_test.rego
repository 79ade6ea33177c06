package gitlint.rules.upgrades["force-recreates-data_test"]

import data.gitlint.rules.upgrades["force-recreates-data"] as rule

test_warns_on_the_force if {
	some finding in _findings(_database, [], [])

	not finding.severity
	finding.at == {"object": "apps"}
}

test_silent_on_other_kinds if _findings("Job.batch", [], [{"object": "db", "path": ["spec"]}]) == set()

test_a_smaller_volume_blocks if {
	[f.severity | some f in _findings(_database, [["spec", "storage", "size"]], [])] == ["error"]
}

test_a_size_that_may_shrink_only_warns if {
	[f.at | some f in _findings(_database, [["spec", "ephemeralVolumeSource", "size"]], [])] == [{"object": "apps"}]
}

test_an_immutable_field_blocks if {
	[f.path | some f in _findings(_database, [], [{"object": "db", "path": ["spec", "a"]}])] == [["spec", "a"]]
}

test_leaves_a_claim_to_the_rule_on_immutable_fields if {
	_findings("PersistentVolumeClaim", [], [{"object": "db", "path": ["spec"], "stateful": true}]) == set()
}

_database := "Cluster.postgresql.cnpg.io"

_findings(kind, shrinks, changes) := found if {
	found := rule.findings with input as {
		"options": {"force-recreates-data": {"kinds": ["Cluster.postgresql.cnpg.io", "PersistentVolumeClaim"]}},
		"objects": {"db": {"kind": split(kind, ".")[0], "namespace": "ns", "name": "db"}},
		"internal": {
			"changes": {"immutable": changes},
			"owners": {"forced": [{"object": "db", "kind": kind, "at": {"object": "apps"}, "shrinks": shrinks}]},
		},
	}
}
