package gitlint.rules.hooks["patch-matches-nothing_test"]

import data.gitlint.rules.hooks["patch-matches-nothing"] as rule

test_idle_target if {
	some finding in _findings({}, 9, {})

	not finding.severity
	contains(finding.message, "(kind=Job name=sync)")
	finding.at == {"file": "kustomization.yaml"}
}

test_says_why_the_hook_is_out_of_reach[why] if {
	some [minor, spec, why] in [
		[6, {}, "in Flux 2.6.0 (from the repository)"],
		[9, {"postRenderStrategy": "nohooks"}, "under postRenderStrategy nohooks"],
		[10, {}, "under the feature gate UseHelm3Defaults"],
	]
	some finding in _findings({"hook": "sync"}, minor, spec)

	finding.severity == "error"
	endswith(finding.message, $"hook Job team/sync, and post-renderers do not reach hooks {why}")
}

test_warns_where_the_hook_has_an_error_of_its_own[severity] if {
	some severity, want in {"error": "warning", "warning": "error"}
	own := {{"object": "sync", "severity": severity}}
	found := _findings({"hook": "sync"}, 6, {}) with data.gitlint.rules.hooks["hook-zero-backoff"].findings as own

	{finding.severity | some finding in found} == {want}
}

test_a_hook_that_never_runs_is_no_error if {
	some finding in _findings({"hook": "unused"}, 6, {})

	not finding.severity
}

test_silent_on_a_patch_that_matches_elsewhere if {
	_findings({"matches_elsewhere": true}, 9, {}) == set()
	_findings({"matches_elsewhere": true, "hook": "sync"}, 6, {}) == set()
}

test_silent_before_the_bootstrap if _findings({"awaits_bootstrap": true}, 9, {}) == set()

_findings(changes, minor, spec) := found if {
	usual := {"owner": "shop", "at": {"file": "kustomization.yaml"}, "target": "kind=Job name=sync"}
	found := rule.findings with input as {
		"internal": {"owners": {"idle_patches": [object.union(usual, changes)]}},
		"cluster": {"flux": {"major": 2, "minor": minor, "text": $"2.{minor}.0", "origin": "repository"}},
		"owners": {"shop": {"manifest": {"spec": spec}}},
		"objects": {
			"sync": {"kind": "Job", "namespace": "team", "name": "sync", "applied": true},
			"unused": {"kind": "Job", "namespace": "team", "name": "unused", "applied": false},
		},
	}
}
