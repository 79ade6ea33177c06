package gitlint.rules.admission["resources-invalid_test"]

import data.gitlint.rules.admission["resources-invalid"] as rule

test_respells_sizes[written] if {
	some written, meant in {"1GB": "1G", "512mib": "512Mi", "64K": "64k", "1.5 Gi": "1.5Gi", "8kib": "8Ki"}
	some finding in _findings({"written": written})

	finding.fix.set[0].value == meant
}

test_does_not_guess[written] if {
	some written in ["lots", "", true]
	some finding in _findings({"written": written})

	finding.fix == null
}

test_millibytes if {
	some finding in _findings({"written": "128m", "amount": {"value": 0.128}})

	finding.fix.set[0].value == "128Mi"
}

test_silent_on_canonical_sizes if {
	_findings({"written": "1288490188800m", "amount": {"value": 1288490188.8}}) == set()
	_findings({"written": "0m", "amount": {"value": 0}}) == set()
}

test_gpu_without_a_limit if {
	some finding in rule.findings with input.resource_faults as [{
		"object": "web", "path": ["c"], "called": "the pod", "fault": "no-limit",
		"side": "requests", "resource": "nvidia.com/gpu", "amount": {"text": "1"},
	}]

	finding.fix.set == [{"path": ["c", "resources", "limits", "nvidia.com/gpu"], "value": "1"}]
}

_findings(odd) := found if {
	found := rule.findings with input.odd_quantities as [object.union({"object": "a", "path": [], "is_size": true}, odd)]
}
