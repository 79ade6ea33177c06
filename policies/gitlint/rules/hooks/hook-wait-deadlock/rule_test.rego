package gitlint.rules.hooks["hook-wait-deadlock_test"]

import data.gitlint.rules.hooks["hook-wait-deadlock"] as rule

test_names_the_action[action] if {
	some action in ["install", "upgrade"]
	some finding in _findings({"part": action})

	contains(finding.message, $"without Secret tls, a post-{action} hook")
	endswith(finding.help, $"spec.{action}.disableWait")
}

test_silent_on_hooks_and_on_objects_that_are_gone if {
	_findings({"part": "pre-install"}) == set()
	_findings({"lacks": "phase"}) == set()
}

_findings(change) := found if {
	broken := {
		"object": "pod", "path": ["a"], "lacks": "later", "part": "install",
		"target": {"namespace": "ns", "kind": "Secret", "name": "tls"}, "related": [], "assumes": [],
	}

	found := rule.findings with input.internal.references.broken as [object.union(broken, change)]
}
