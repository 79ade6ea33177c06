package gitlint.rules.wiring["values-suspect_test"]

import data.gitlint.rules.wiring["values-suspect"] as rule

test_a_repeated_key if {
	repeated := {"release": "shop", "key": "image", "at": {"file": "values.yaml", "line": 9}, "lines_apart": 7}
	some finding in rule.findings with input.repeated_values as [repeated]

	finding.message == "the values set image twice, so Helm silently drops the first one, 7 lines above"
	finding.at.line == 9
}

test_a_quoted_false if {
	quoted := {"release": "shop", "key": "debug.enabled", "values": ["debug", "enabled"]}
	some finding in rule.findings with input.quoted_false_values as [quoted]

	finding.fix.set == [{"path": ["debug", "enabled"], "value": false}]
}

test_a_printed_mapping if {
	printed := {"release": "shop", "key": "password", "values": ["password"]}
	some finding in rule.findings with input.internal.values.printed as [printed]

	finding.message == "password is a mapping, and the chart prints it as the text map[…]"
}
