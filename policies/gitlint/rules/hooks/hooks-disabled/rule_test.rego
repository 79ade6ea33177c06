package gitlint.rules.hooks["hooks-disabled_test"]

import data.gitlint.rules.hooks["hooks-disabled"] as rule

test_one_finding_for_each_action if {
	want := {"install": "error", "upgrade": "error", "rollback": "warning", "uninstall": "error"}
	found := _findings({action: {"disableHooks": true} | some action, _ in want}, {"a": "Job"})

	{finding.path[1]: finding.severity | some finding in found} == want
	{finding.path[1] | some finding in found; finding.assumes[0].kind == "uninstall"} == {"uninstall"}
}

test_names_the_hooks_that_run_pods_first if {
	some finding in _findings(_disabled, {"a": "ConfigMap", "b": "Job"})

	startswith(finding.message, "disableHooks skips Job b and ConfigMap a on every upgrade")
	finding.fix.set == [{"path": ["spec", "upgrade", "disableHooks"], "value": false}]
}

test_a_long_list_is_cut if {
	some finding in _findings(_disabled, {name: "Job" | some name in split("a b c d e f g h", " ")})

	contains(finding.message, "Job e, Job f and 2 more hooks")
}

test_info_if_nothing_is_skipped if {
	some finding in _findings(_disabled, {})

	finding.severity == "info"
	not finding.fix
}

test_silent_when_enabled if _findings({"upgrade": {"disableHooks": false}}, {"a": "Job"}) == set()

_disabled := {"upgrade": {"disableHooks": true}}

_findings(spec, kinds) := found if {
	hook := {"skipped": ["pre-install", "pre-upgrade", "pre-rollback", "pre-delete"]}
	release := {"kind": "HelmRelease", "rendered": true, "manifest": {"spec": spec}, "objects": object.keys(kinds)}
	found := rule.findings with input as {
		"owners": {"release": release},
		"objects": {name: {"kind": kind, "name": name, "hook": hook} | some name, kind in kinds},
	}
}
