# METADATA
# title: An immutable field changes
# description: The API server refuses the update, which stops the whole Kustomization or release.
# entrypoint: true
# custom:
#   severity: error
#   needs: [changes, base]
package gitlint.rules.changes["immutable-field-changed"]

findings contains finding if {
	some change in input.internal.changes.immutable
	not _recreated_without_loss(change)

	finding := {
		"object": change.object,
		"path": change.path,
		"message": $"{_what(change)}, so {_effect(change)}",
		"assumes": [{"kind": "outside", "text": text} | text := change.doubt],
		"help": _help(change),
	}
}

_recreated_without_loss(change) if {
	change.forced
	not change.stateful
}

_what(change) := $"{change.field} shrinks, which a claim cannot" if {
	change.shrinks
} else := $"{change.field} changes but is immutable"

_effect(change) := "Flux's force deletes this stateful object and creates it again" if {
	change.forced
} else := "the API server refuses the update"

_help(change) := "keep the old value, or move the data to an object with a new name" if {
	change.stateful
} else := "keep the old value, or give the object a new name so that it is created afresh"
