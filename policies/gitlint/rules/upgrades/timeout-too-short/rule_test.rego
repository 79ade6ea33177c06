package gitlint.rules.upgrades["timeout-too-short_test"]

import data.gitlint.rules.upgrades["timeout-too-short"] as rule

test_names_the_longest_wait if {
	some finding in _findings([_wait("install", 1, 330), _wait("upgrade", 3, 990)])

	startswith(finding.message, "StatefulSet ns/store needs at least 990s to roll out in 3 steps, and the timeout is 5m")
	endswith(finding.message, "fails the install and upgrade")
	finding.help == "raise the timeout, for example to 22m"
}

test_names_only_the_action_that_fails if {
	some finding in _findings([_wait("install", 1, 120), _wait("upgrade", 3, 360)])

	endswith(finding.message, "fails the upgrade")
}

test_silent_within_the_timeout if _findings([_wait("upgrade", 1, 299)]) == set()

test_silent_without_waiting if _findings([]) == set()

_wait(action, rounds, least) := {"action": action, "rounds": rounds, "least": least, "timeout": 300, "timeout_at": {}}

_findings(waits) := found if {
	found := rule.findings with input as {
		"objects": {"store": {"kind": "StatefulSet", "namespace": "ns", "name": "store"}},
		"internal": {"workloads": {"rollouts": {"store": {"waits": waits, "delay_path": []}}}},
	}
}
