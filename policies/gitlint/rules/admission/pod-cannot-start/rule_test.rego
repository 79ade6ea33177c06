package gitlint.rules.admission["pod-cannot-start_test"]

import data.gitlint.rules.admission["pod-cannot-start"] as rule

test_a_bad_image if {
	some finding in _findings({"bad_images": [{"container": 0, "reason": "invalid reference format"}]}, {}, {})

	finding.path == ["c", "image"]
	finding.severity == "error"
}

test_root_only_where_it_is_forbidden if {
	count(_findings({"root_users": [{"container": 0, "path": ["u"], "non_root": ["n"]}]}, {}, {})) == 1
	_findings({"root_users": [{"container": 0, "path": ["u"]}]}, {}, {}) == set()
}

test_memory_limits[text] if {
	some [text, value, want] in [["512", 512, 1], ["5Mi", 5242880, 1], ["6Mi", 6291456, 0], ["0", 0, 0]]

	count(_findings({}, {"memory": {"text": text, "value": value}}, {})) == want
}

test_a_workload_without_pods_warns if {
	some finding in _findings({}, {"memory": {"text": "1", "value": 1}}, {"replicas": 0})

	finding.severity == "warning"
}

_findings(workloads, limits, spec) := found if {
	found := rule.findings with input as {
		"objects": {"web": {"manifest": {"spec": spec}}},
		"containers": [{"object": "web", "name": "server", "path": ["c"], "limits": limits}],
		"internal": {"workloads": workloads},
	}
}
