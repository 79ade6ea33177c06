# METADATA
# title: disableHooks skips the chart's hooks
# description: The release turns ready although migrations, CRD updates or certificates were left out.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [release_actions]
package gitlint.rules.hooks["hooks-disabled"]

import data.gitlint.lib

findings contains object.union({"object": release, "path": path}, _verdict(name, action.skipped, path)) if {
	some release, actions in input.release_actions
	some name, action in actions
	action.disable_hooks
	path := ["spec", name, "disableHooks"]
}

_verdict(action, skipped, path) := {
	"severity": {"install": "error", "upgrade": "error", "rollback": "warning", "uninstall": "warning"}[action],
	"message": $"disableHooks skips {_names(skipped)} on every {action}, and Flux reports success without that work",
	"help": "repair the hook, or switch off that one hook in the chart's values, and remove disableHooks",
	"fix": {"set": [{"path": path, "value": false}]},
} if {
	skipped != []
} else := {
	"severity": "info",
	"message": $"disableHooks skips nothing today, but will skip any {action} hook that the chart gains",
	"help": "remove disableHooks",
}

_names(skipped) := $"{concat(", ", array.slice(skipped, 0, 6))} and {count(skipped) - 6} more hooks" if {
	count(skipped) > 7
} else := lib.listed(skipped)
