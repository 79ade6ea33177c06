# METADATA
# title: disableHooks skips the chart's hooks
# description: The release turns ready although migrations, CRD updates or certificates were left out.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
package gitlint.rules.hooks["hooks-disabled"]

import data.gitlint.lib

findings contains object.union({"object": release, "path": path}, _verdict(action, _skipped(release, event), path)) if {
	some release, owner in input.owners
	some action, event in {"install": "-install", "upgrade": "-upgrade", "rollback": "-rollback", "uninstall": "-delete"}
	owner.manifest.spec[action].disableHooks == true
	owner.rendered
	owner.kind == "HelmRelease"
	path := ["spec", action, "disableHooks"]
}

# Those that run pods come first.
_skipped(release, event) := [name | some [_, name] in sort(hooks)] if {
	hooks := {[idle, called] |
		some key in input.owners[release].objects
		strings.any_suffix_match(input.objects[key].hook.skipped, event)
		kind := input.objects[key].kind
		called := concat(" ", [kind, input.objects[key].name])
		idle := ({kind} & {"Job", "Pod"}) == set()
	}
}

_verdict(action, skipped, path) := {
	"severity": object.get({"rollback": "warning"}, action, "error"),
	"assumes": lib.assuming(action == "uninstall", "uninstall", "the release is uninstalled some day"),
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
