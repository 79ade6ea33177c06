# METADATA
# title: A namespace needs more than its quota allows
# description: The API server refuses the pods, claims or objects that do not fit into a ResourceQuota.
# entrypoint: true
# custom:
#   severity: error
#   needs: [limits]
package gitlint.rules.admission["quota-exceeded"]

import data.gitlint.faults
import data.gitlint.lib

# One pod, or the replicas of one workload, pass the quota by themselves.
findings contains faults.refusal(finding) if {
	some quota in input.internal.limits.quotas
	some usage in quota.usage
	some user in usage.users
	[path, need] := _too_large(user, usage)

	finding := {
		"object": user.object,
		"path": path,
		"key": $"{quota.name}/{usage.key}",
		"severity": _severity(user),
		"extent": _extent(user, usage),
		"message": $"{need} of {usage.key}, but ResourceQuota {quota.name} allows {usage.hard.text}",
		"help": "ask for less, or raise the quota",
		"related": [{"object": quota.object, "path": ["spec", "hard", usage.key], "label": "the quota"}],
	}
}

# Each fits, but not all together.
findings contains faults.refusal(finding) if {
	some quota in input.internal.limits.quotas
	some usage in quota.usage
	usage.steady.value > usage.hard.value
	usage.users[0].total.value <= usage.hard.value

	need := $"the namespace needs {usage.steady.text} of {usage.key}"
	finding := object.union(_place(quota, usage), {
		"key": $"{quota.name}/{usage.key}",
		"message": $"{need}, but ResourceQuota {quota.name} allows {usage.hard.text}, so what comes last is refused",
		"extent": usage.steady.value - usage.hard.value,
		"help": "raise the quota, or ask for less",
		"related": [{"object": user.object, "path": user.path, "label": sprintf("takes %s", [user.total.text])} |
			some user in array.slice(usage.users, 0, 3)
			user.count > 0
		],
	})
}

findings contains faults.refusal(finding) if {
	some [id, extra, quota, name], needs in _squeezed

	finding := {
		"object": id,
		"path": _extras[extra].path,
		"key": name,
		"severity": "warning",
		"message": $"ResourceQuota {name} has no room for {_extras[extra].pod}: that needs {lib.listed(needs)}",
		"help": _extras[extra].help,
		"related": [{"object": quota, "path": ["spec", "hard"], "label": "the quota"}],
	}
}

_squeezed[[user.object, user.extra, quota.object, quota.name]] contains need if {
	some quota in input.internal.limits.quotas
	some usage in quota.usage
	usage.steady.value <= usage.hard.value

	some user in usage.users
	user.peak.value > usage.hard.value
	user.each.value <= usage.hard.value

	need := $"{user.peak.text} of {usage.key} ({usage.hard.text} allowed)"
}

_extras := {
	"rollout": {
		"path": ["spec", "replicas"],
		"pod": "the extra pod without which the next rollout cannot start",
		"help": "raise the quota, or let the rollout stop a pod first with maxUnavailable: 1",
	},
	"hook": {"path": [], "pod": "this hook beside the running pods", "help": "raise the quota, or shrink the hook"},
	"job": {"path": [], "pod": "this pod beside the running ones", "help": "raise the quota, or shrink the pod"},
}

_too_large(user, usage) := [user.path, $"the {user.unit} is refused: it needs {user.each.text}"] if {
	user.each.value > usage.hard.value
} else := [["spec", "replicas"], $"some replicas never start: {user.count} {user.unit}s need {user.total.text}"] if {
	user.total.value > usage.hard.value
}

# A pod that is refused takes no room from others. Replicas that fill the quota do.
_extent(user, usage) := user.each.value - usage.hard.value if {
	user.each.value > usage.hard.value
} else := max([usage.steady.value, user.total.value]) - usage.hard.value

# A test that cannot run leaves the release's pods running.
_severity(user) := "warning" if {
	"test" in user.hooks
	not regex.match(`install|upgrade`, concat(",", user.hooks))
} else := "error"

_place(quota, usage) := {"object": usage.users[0].object, "path": usage.users[0].path} if {
	quota.external
} else := {"object": quota.object, "path": ["spec", "hard", usage.key]}
