package gitlint.rules.hooks["hook-wait-deadlock_test"]

import data.gitlint.rules.hooks["hook-wait-deadlock"] as rule

_hook := {"object": "tls", "same_release": true, "runs": ["post-install", "post-upgrade"], "lasts": true}

_waiting := {}

_not_waiting := {"disableWait": true}

test_post_install_hook if {
	some finding in _findings({}, [_hook], _waiting)

	contains(finding.message, "without Secret tls, a post-install hook")
	endswith(finding.help, "spec.install.disableWait")
}

test_silent_with_disable_wait if _findings({}, [_hook], _not_waiting) == set()

test_upgrade_where_the_install_leaves_nothing[key] if {
	some key, value in {"lasts": false, "runs": ["post-upgrade"]}
	some finding in _findings({}, [object.union(_hook, {key: value})], _not_waiting)

	endswith(finding.message, "the upgrade times out")
}

test_jobs_have_their_own_switch if {
	count(_findings({"kind": "Job"}, [_hook], _waiting)) == 1
	count(_findings({}, [_hook], {"disableWaitForJobs": true})) == 1
	_findings({"kind": "Job"}, [_hook], {"disableWaitForJobs": true}) == set()
}

test_silent_where_something_else_provides_it[i] if {
	some i, other in [{"runs": ["pre-install"]}, {"runs": []}, {"same_release": false}]

	_findings({}, [_hook, object.union(_hook, other)], _waiting) == set()
}

test_silent_on_hooks if _findings({"hooks": ["pre-install"]}, [_hook], _waiting) == set()

_findings(pod, objects, install) := found if {
	found := rule.findings with input as {
		"pods": [object.union({"object": "web", "kind": "Deployment", "hooks": []}, pod)],
		"pod_needs": [{"pod": 0, "owner": "shop", "kind": "Secret", "name": "tls", "path": ["a"], "providers": objects}],
		"owners": {"shop": {"manifest": {"spec": {"install": install}}}},
	}
}
