package gitlint.rules.admission["object-invalid_test"]

import data.gitlint.rules.admission["object-invalid"] as rule

test_blocks_only_what_is_sure[name] if {
	some name, [fields, severities] in {
		"refused": [{}, ["error"]],
		"a strict install": [{"server_side_only": true, "method": "server-side"}, ["error"]],
		"a release of unknown age": [{"server_side_only": true, "method": "either"}, ["warning"]],
		"either method refuses it": [{"method": "either"}, ["error"]],
		"a doubt": [{"doubt": "a webhook fills the field in"}, ["warning"]],
		"dropped": [{"dropped": true}, []],
		"no apiVersion": [{"dropped": true, "path": ["apiVersion"]}, ["error"]],
	}

	[object.get(finding, "severity", "error") | some finding in _findings(fields, {})] == severities
}

test_one_fault_has_one_finding[name] if {
	container := {"object": "web", "path": ["c", 0], "requests": {"cpu": {"value": 2}}, "limits": {"cpu": {"value": 1}}}
	label := {"object": "web", "path": ["metadata", "labels", "app"], "key": "app"}
	some name, [fields, facts, found] in {
		"a request": [{"path": ["c", 0, "resources", "requests"]}, {"containers": [container]}, 0],
		"another container's": [{"path": ["c", 1, "resources", "requests"]}, {"containers": [container]}, 1],
		"a field beside it": [{"path": ["c", 0, "resources", "x"], "kind": "unknown-field"}, {"containers": [container]}, 1],
		"a label again": [{"path": ["spec", "selector", "app"]}, {"bad_labels": [label]}, 0],
		"another label": [{"path": ["spec", "selector", "tier"]}, {"bad_labels": [label]}, 1],
		"a quantity": [{"path": ["size"]}, {"odd_quantities": [{"object": "web", "path": ["size"]}]}, 0],
	}

	count(_findings(fields, facts)) == found
}

_findings(fields, facts) := findings if {
	fault := {
		"object": "web", "path": ["spec", "type"], "field": "spec.type", "text": "", "kind": "invalid", "rule": "",
		"detail": "it is invalid", "method": "flux",
	}
	faults := {"internal": {"server": {"faults": [object.union(fault, fields)]}}}
	findings := rule.findings with input as object.union_n([{"containers": [], "pods": []}, facts, faults])
}
