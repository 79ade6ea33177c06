package gitlint.rules.hooks["hook-needs-later-object_test"]

import data.gitlint.rules.hooks["hook-needs-later-object"] as rule

test_an_object_that_comes_later if {
	some finding in _findings({})

	startswith(finding.message, "the pre-install hook needs ServiceAccount sync,")
}

test_silent_on_workloads_and_on_objects_that_are_gone if {
	_findings({"part": "install"}) == set()
	_findings({"lacks": "phase"}) == set()
}

_findings(change) := found if {
	broken := {
		"object": "pod", "path": ["a"], "lacks": "later", "part": "pre-install",
		"target": {"namespace": "ns", "kind": "ServiceAccount", "name": "sync"}, "related": [], "assumes": [],
	}

	found := rule.findings with input.internal.references.broken as [object.union(broken, change)]
}
