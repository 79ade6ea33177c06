package gitlint.rules.admission["release-too-large_test"]

import data.gitlint.rules.admission["release-too-large"] as rule

test_thresholds if {
	found := rule.findings with input.owners as {
		"over": {"release": {"record_bytes": 1048577}},
		"full": {"release": {"record_bytes": 1048576}},
		"close": {"release": {"record_bytes": 943719}},
		"roomy": {"release": {"record_bytes": 943718}},
		"kustomization": {},
	}

	{f.object: f.severity | some f in found} == {"over": "error", "full": "warning", "close": "warning"}
}
