package gitlint.rules.upgrades["flux-controller-at-risk_test"]

import data.gitlint.rules.upgrades["flux-controller-at-risk"] as rule

test_a_limit_under_1gi if {
	some finding in _findings("Deployment", _limit(1073741823), 6)

	finding.fix.set == [{"path": ["limit"], "value": "1Gi"}]
}

test_no_fix_inside_a_flux_instance if {
	some finding in _findings("FluxInstance", _limit(1), 6)

	not finding.fix
}

test_silent_at_1gi if _findings("Deployment", _limit(1073741824), 6) == set()

test_silent_without_a_limit_on_flux_2_2 if _findings("Deployment", {}, 2) == set()

test_flux_before_2_2 if {
	some finding in _findings("Deployment", {}, 1)

	finding.path == ["image"]
	startswith(finding.message, "Flux 2.1.0 (from the repository) is older than 2.2")
}

_limit(bytes) := {"memory_limit": {"value": bytes, "text": "some"}, "limit_at": {"path": ["limit"]}}

_findings(kind, controller, minor) := found if {
	usual := {"object": "controller", "version_path": ["image"]}
	found := rule.findings with input as {
		"cluster": {"flux": {"major": 2, "minor": minor, "text": $"2.{minor}.0", "origin": "repository"}},
		"objects": {"controller": {"kind": kind}},
		"internal": {"owners": {"helm_controllers": [object.union(usual, controller)]}},
	}
}
