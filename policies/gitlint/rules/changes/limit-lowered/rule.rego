# METADATA
# title: A memory limit falls
# description: A container gets less memory than it had, and may be OOM-killed.
# entrypoint: true
# custom:
#   severity: error
#   needs: [changes, base]
package gitlint.rules.changes["limit-lowered"]

import data.gitlint.lib

findings contains finding if {
	some change in input.internal.changes.limits
	container := input.containers[change.container]
	limit := container.limits.memory
	_lower(limit, change)

	finding := object.union(
		{
			"object": container.object,
			"path": lib.resource_path(container, "limits", "memory"),
			"at": object.get(limit, "default_at", {"path": lib.resource_path(container, "limits", "memory")}),
			"key": container.name,
		},
		_judgement(change, $`container "{container.name}"{_formerly(change)}`, lib.amount_text(limit)),
	)
}

_lower(limit, change) if limit.value < change.before.value

_lower(_, change) if not change.before

_judgement(change, subject, limit) := {
	"severity": "warning",
	"message": $"{subject} had no memory limit, and now gets {limit}",
	"help": "check that the container's peak use stays below it",
} if {
	not change.before
} else := {
	"severity": "error",
	"message": concat("", [
		$"the memory limit of {subject} falls from {change.before.text} to {limit}, ",
		$"because the setting in {change.old_setting.file} no longer applies",
	]),
	"help": $"make the setting of {change.before.text} apply again, or delete it if the lower limit is meant",
	"related": [object.union(change.old_setting, {"label": "no longer applies"})],
} if {
	change.old_setting
	not change.overridden
} else := {
	"severity": "warning",
	"message": $"the memory limit of {subject} falls from {lib.amount_text(change.before)} to {limit}",
	"help": $"keep {change.before.text} unless the container's peak use stays below the new limit",
}

_formerly(change) := $" (formerly in {change.renamed_from})" if {
	change.renamed_from
} else := ""
