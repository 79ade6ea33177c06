package gitlint.rules.wiring["values-suspect_test"]

import data.gitlint.rules.wiring["values-suspect"] as rule

test_a_repeated_key if {
	some finding in _findings("repeated", {"key": "image", "at": {"file": "values.yaml", "line": 9}, "lines_apart": 7})

	finding.message == "the values set image twice, so Helm silently drops the first one, 7 lines above"
	finding.at.line == 9
}

test_a_quoted_false if {
	some finding in _findings("quoted", {"key": "debug.enabled", "values": ["debug", "enabled"]})

	finding.fix.set == [{"path": ["debug", "enabled"], "value": false}]
}

test_a_printed_mapping if {
	some finding in _findings("printed", {"key": "password", "values": ["password"]})

	finding.message == "password is a mapping, and the chart prints it as the text map[…]"
}

_findings(slip, suspect) := found if {
	suspects := [object.union(suspect, {"release": "shop", "slip": slip})]
	found := rule.findings with input.internal.values.suspects as suspects
}
