package gitlint.rules.admission["resources-invalid_test"]

import data.gitlint.rules.admission["resources-invalid"] as rule

test_respells_sizes[written] if {
	some written, meant in {"1GB": "1G", "512mib": "512Mi", "64K": "64k", "1.5 Gi": "1.5Gi", "8kib": "8Ki"}
	some finding in _findings({"value": written})

	finding.fix.set[0].value == meant
}

test_does_not_guess[written] if {
	some written in ["lots", "", true]
	some finding in _findings({"value": written})

	finding.fix == null
}

test_millibytes if {
	some finding in _findings({"value": "128m", "reason": "thousandths"})

	finding.fix.set[0].value == "128Mi"
}

test_gpu_without_a_limit if {
	path := ["c", "resources", "requests", "nvidia.com/gpu"]
	some finding in _findings({"class": "resources", "reason": "no-limit", "path": path, "value": 1})

	finding.fix.set == [{"path": ["c", "resources", "limits", "nvidia.com/gpu"], "value": "1"}]
}

test_a_request_above_its_limit_has_another_rule if _findings({"class": "resources", "reason": "above-limit"}) == set()

_findings(fields) := found if {
	fault := object.union({"object": "a", "path": [], "class": "quantity", "reason": "not-a-size"}, fields)
	found := rule.findings with input.internal.admission.faults as [fault]
}
