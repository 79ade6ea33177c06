package gitlint.rules.admission["field-ignored_test"]

import data.gitlint.rules.admission["field-ignored"] as rule

test_blocks_only_the_repositorys_own_slips[name] if {
	slip := {"meant": "resources"}
	some name, [fields, severity, fix] in {
		"misspelt": [slip, "error", {"rename": "resources"}],
		"one level off": [{"belongs": "spec"}, "error", null],
		"like nothing": [{}, "warning", null],
		"a chart's own": [object.union(slip, {"written": false}), "warning", {"rename": "resources"}],
		"an old schema": [object.union(slip, {"assumes": [{"kind": "schema"}]}), "error", null],
	}

	some finding in _findings(fields)
	[finding.severity, finding.fix] == [severity, fix]
}

test_leaves_refusals_alone if {
	count(_findings({"dropped": false})) == 0
	count(_findings({"path": ["apiVersion"], "kind": "missing"})) == 0
}

_findings(fields) := findings if {
	fault := {
		"object": "web", "path": ["resource"], "field": "resource", "text": "", "kind": "unknown-field", "rule": "",
		"detail": "there is no such field", "dropped": true, "written": true, "assumes": [],
	}
	findings := rule.findings with input as {"internal": {"admission": {"faults": [object.union(fault, fields)]}}}
}
