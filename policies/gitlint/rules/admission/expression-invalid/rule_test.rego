package gitlint.rules.admission["expression-invalid_test"]

import data.gitlint.rules.admission["expression-invalid"] as rule

test_says_what_is_lost[kind] if {
	some kind, outcome in {"PrometheusRule": "no rule of this object is loaded", "ExternalSecret": "writes no Secret"}
	some finding in _findings(kind, "unclosed action")

	contains(finding.message, "(unclosed action)")
	endswith(finding.message, outcome)
}

test_advises_index_for_a_dash if {
	some finding in _findings("ExternalSecret", "bad character U+002D '-'")

	contains(finding.help, "index")
}

test_reads_well_without_a_reason if {
	some finding in _findings("ExternalSecret", "")

	contains(finding.message, "does not parse, so")
}

_findings(kind, reason) := found if {
	invalid := {"object": "a", "path": ["spec"], "language": "template", "name": "url", "reason": reason}
	found := rule.findings with input as {
		"objects": {"a": {"kind": kind}},
		"internal": {"expressions": {"invalid": [invalid]}},
	}
}
