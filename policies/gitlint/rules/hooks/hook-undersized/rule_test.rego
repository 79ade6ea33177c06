package gitlint.rules.hooks["hook-undersized_test"]

import data.gitlint.rules.hooks["hook-undersized"] as rule

test_thresholds[$"{work} at {mib}"] if {
	some [work, mib, want] in [
		["client-side-apply", 511, ["error 1Gi"]],
		["client-side-apply", 512, []],
		["list-crds", 511, ["error 1Gi"]],
		["helm", 511, ["error 1Gi"]],
		["unreadable-kubectl", 511, ["error 1Gi"]],
		["unreadable-script", 511, ["error 1Gi"]],
		["schemaless-apply", 128, ["error 512Mi"]],
		["schemaless-apply", 129, ["warning 512Mi"]],
		["schemaless-apply", 511, ["warning 512Mi"]],
		["schemaless-apply", 512, []],
		["other-kubectl", 64, ["error 256Mi"]],
		["other-kubectl", 65, ["warning 256Mi"]],
		["other-kubectl", 128, ["warning 256Mi"]],
		["other-kubectl", 129, []],
		["none", 31, ["warning 32Mi"]],
		["none", 32, []],
	]

	_verdicts(work, mib, 0, {}) == want
}

test_many_crds_raise_the_bar if {
	_verdicts("client-side-apply", 512, 493, {}) == []
	_verdicts("client-side-apply", 512, 494, {}) == ["error 1Gi"]
	_verdicts("client-side-apply", 1024, 1200, {}) == ["error 2Gi"]
	_verdicts("schemaless-apply", 512, 1200, {}) == []

	some finding in _findings("helm", 512, 1200, {})
	endswith(finding.message, "(1200 CRDs call for 1095Mi)")
}

test_old_kubectl_loads_the_schema_for_any_apply if {
	_verdicts("schemaless-apply", 256, 0, {"kubectl_minor": 28}) == ["error 1Gi"]
	_verdicts("schemaless-apply", 256, 0, {"kubectl_minor": 29}) == ["warning 512Mi"]
	_verdicts("other-kubectl", 256, 0, {"kubectl_minor": 28}) == []
}

test_the_heaviest_command_decides if {
	_verdicts("other-kubectl", 128, 0, {"calls": {"helm": "helm"}}) == ["error 1Gi"]
}

test_a_delete_hook_assumes_an_uninstall if {
	some finding in _findings("helm", 256, 0, {"runs": ["pre-delete", "post-rollback"]})

	finding.assumes[0].kind == "uninstall"
}

test_a_rollback_hook_warns if {
	_verdicts("helm", 256, 0, {"runs": ["post-rollback"]}) == ["warning 1Gi"]
	_verdicts("helm", 256, 0, {"runs": ["pre-delete", "pre-install"]}) == ["error 1Gi"]
	_verdicts("helm", 256, 0, {"runs": ["test"]}) == ["error 1Gi"]
}

test_names_the_limit_range if {
	some finding in _findings("helm", 128, 0, {"limit": {"limit_range": "small", "default_at": {"object": "range"}}})

	contains(finding.message, "128Mi (the default of LimitRange small)")
	finding.related == [{"object": "range", "label": "the default"}]
}

_verdicts(work, mib, crds, changes) := [$"{finding.severity} {finding.fix.set[0].value}" |
	some finding in _findings(work, mib, crds, changes)
]

_findings(work, mib, crds, changes) := found if {
	limit := {"value": mib * 1048576, "text": $"{mib}Mi"}
	hook := {"container": 0, "runs": ["pre-upgrade"], "limit": limit, "limit_path": ["m"], "calls": {work: "kubectl"}}
	found := rule.findings with input as {
		"cluster": {"crds": crds},
		"containers": [{"object": "job", "name": "sync", "hooks": ["pre-upgrade"]}],
		"internal": {"workloads": {
			"least_memory": {"value": 33554432, "text": "32Mi"},
			"programs": [object.union(hook, changes)],
		}},
	}
}
