package gitlint.rules.references["reference-unresolved_test"]

import data.gitlint.rules.references["reference-unresolved"] as rule

test_all_that_name_one_object_have_one_cause if {
	[finding.cause | some finding in _findings({})] == ["ConfigMap ns/setings"]
}

test_an_old_secret_is_a_note if _severities({"supplied": true}) == ["info"]

test_a_new_secret_is_no_note if _severities({"supplied": true, "added": true}) == ["error"]

test_a_removal_blocks_beside_a_gap if _severities({"removed": true, "unknown": true}) == ["error"]

test_a_wanted_target_never_blocks if _severities({"removed": true, "need": "wanted"}) == ["warning"]

test_a_usual_target_needs_evidence if _severities({"need": "usual"}) == []

test_what_stays_is_not_called_removed if {
	some finding in _findings({"removed": true, "assumes": [{"kind": "new-cluster", "text": "a"}]})

	startswith(finding.message, "the change takes ConfigMap ns/setings out of Git; without it,")
}

test_a_near_miss_is_mended if {
	settings := [{"path": ["name"], "value": "settings"}]
	some finding in _findings({"near": {"how": "typo", "text": "ConfigMap ns/settings", "set": settings}})

	finding.fix.suggest == settings
	endswith(finding.message, "does not exist, so the pod cannot start; did you mean ConfigMap ns/settings?")
}

test_a_gap_is_counted if {
	_findings({"unknown": true}) == set()
	count(rule.unjudged) == 1 with input.internal.references.broken as [_broken({"unknown": true})]
}

test_other_rules_name_their_own if {
	every change in [{"role": "backend"}, {"role": "dependency"}, {"lacks": "later", "part": "pre-install"}] {
		_findings(change) == set()
	}
}

_severities(change) := [finding.severity | some finding in _findings(change)]

_findings(change) := found if {
	found := rule.findings with input.internal.references.broken as [_broken(change)]
}

_broken(change) := object.union(
	{
		"object": "web", "path": ["name"], "text": "", "role": "pod", "need": "", "lacks": "object", "part": "",
		"target": {"kind": "ConfigMap", "namespace": "ns", "name": "setings"}, "has": [], "related": [],
		"unknown": false, "supplied": false, "added": false, "removed": false, "assumes": [], "sign": "",
	},
	change,
)
