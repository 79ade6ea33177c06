# METADATA
# title: A rollout outlasts its release's timeout
# description: The pods' own start-up delays add up to more than Helm waits, so a healthy release is marked failed.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [workloads]
package gitlint.rules.upgrades["timeout-too-short"]

import data.gitlint.lib

findings contains finding if {
	some key, rollout in input.internal.workloads.rollouts
	late := [wait | some wait in rollout.waits; wait.least >= wait.timeout]
	[worst] := array.slice([wait | some wait in late; wait.least == max({other.least | some other in late})], 0, 1)

	needs := $"{lib.named(input.objects[key])} needs at least {_duration(worst.least)} to roll out{_order(worst.rounds)}"
	actions := lib.listed([wait.action | some wait in late])

	finding := {
		"object": key,
		"at": worst.timeout_at,
		"message": $"{needs}, and the timeout is {_duration(worst.timeout)}, so Flux fails the {actions}",
		"help": $"raise the timeout, for example to {ceil(worst.least / 60) + 5}m",
		"related": [{"object": key, "path": rollout.delay_path, "label": "the delay"}],
	}
}

_order(1) := ""

_order(rounds) := $" in {rounds} steps" if rounds > 1

_duration(seconds) := $"{seconds / 60}m" if {
	seconds / 60 == floor(seconds / 60)
} else := $"{seconds}s"
