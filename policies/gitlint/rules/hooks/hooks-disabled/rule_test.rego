package gitlint.rules.hooks["hooks-disabled_test"]

import data.gitlint.rules.hooks["hooks-disabled"] as rule

test_one_finding_for_each_action if {
	want := {"install": "error", "upgrade": "error", "rollback": "warning", "uninstall": "warning"}
	found := _findings({action: {"disable_hooks": true, "skipped": ["Job a"]} | some action, _ in want})

	{finding.path[1]: finding.severity | some finding in found} == want
}

test_names_the_hooks if {
	some finding in _findings({"upgrade": {"disable_hooks": true, "skipped": ["Job a", "Secret b"]}})

	startswith(finding.message, "disableHooks skips Job a and Secret b on every upgrade")
	finding.fix.set == [{"path": ["spec", "upgrade", "disableHooks"], "value": false}]
}

test_a_long_list_is_cut if {
	some finding in _findings({"upgrade": {"disable_hooks": true, "skipped": split("a b c d e f g h", " ")}})

	contains(finding.message, "a, b, c, d, e, f and 2 more hooks")
}

test_info_if_nothing_is_skipped if {
	some finding in _findings({"upgrade": {"disable_hooks": true, "skipped": []}})

	finding.severity == "info"
	not finding.fix
}

test_silent_when_enabled if _findings({"upgrade": {"disable_hooks": false, "skipped": []}}) == set()

_findings(actions) := found if {
	found := rule.findings with input as {"release_actions": {"release": actions}}
}
