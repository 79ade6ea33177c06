package gitlint.rules.admission["object-invalid_test"]

import data.gitlint.rules.admission["object-invalid"] as rule

test_blocks_only_what_is_sure[name] if {
	some name, [fields, severities] in {
		"refused": [{}, ["error"]],
		"a strict install": [{"server_side_only": true, "method": "server-side"}, ["error"]],
		"a release of unknown age": [{"server_side_only": true, "method": "either"}, ["warning"]],
		"either method refuses it": [{"method": "either"}, ["error"]],
		"a doubt": [{"doubt": "a webhook fills the field in"}, ["warning"]],
		"a class of its own": [{"class": "label"}, []],
		"dropped": [{"dropped": true}, []],
		"no apiVersion": [{"dropped": true, "path": ["apiVersion"]}, ["error"]],
	}

	[object.get(finding, "severity", "error") | some finding in _findings(fields)] == severities
}

_findings(fields) := findings if {
	fault := {
		"object": "web", "path": ["spec", "type"], "field": "spec.type", "text": "", "kind": "invalid", "rule": "",
		"detail": "it is invalid", "method": "flux", "class": "",
	}
	findings := rule.findings with input.internal.admission.faults as [object.union(fault, fields)]
}
