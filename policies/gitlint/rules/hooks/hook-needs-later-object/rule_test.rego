package gitlint.rules.hooks["hook-needs-later-object_test"]

import data.gitlint.rules.hooks["hook-needs-later-object"] as rule

_plain := {"object": "account", "same_release": true, "runs": [], "earlier": false}

test_ordinary_object if {
	some finding in _findings(["pre-install"], [_plain])

	startswith(finding.message, "the pre-install hook needs ServiceAccount sync,")
	finding.related[0].object == "account"
}

test_later_hooks[runs[0]] if {
	some [runs, earlier] in [[["pre-install"], false], [["post-install"], true], [["pre-upgrade"], true]]

	count(_findings(["pre-install"], [object.union(_plain, {"runs": runs, "earlier": earlier})])) == 1
}

test_silent_on_an_earlier_hook if {
	_findings(["pre-install"], [_plain, object.union(_plain, {"runs": ["pre-install"], "earlier": true})]) == set()
}

test_silent_on_an_object_from_elsewhere if {
	_findings(["pre-install"], [_plain, object.union(_plain, {"same_release": false})]) == set()
}

test_silent_on_other_pods if {
	_findings(["post-install", "pre-upgrade"], [_plain]) == set()
	_findings([], [_plain]) == set()
}

_findings(hooks, objects) := found if {
	found := rule.findings with input as {
		"pods": [{"object": "job", "hooks": hooks}],
		"pod_needs": [{"pod": 0, "kind": "ServiceAccount", "name": "sync", "path": ["a"], "providers": objects}],
	}
}
