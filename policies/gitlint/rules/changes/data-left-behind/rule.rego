# METADATA
# title: A StatefulSet is renamed or moved, and starts empty
# description: Its claims bear its name, so the new pods get empty volumes and the data stays in the old ones.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [changes, base]
package gitlint.rules.changes["data-left-behind"]

findings contains finding if {
	some change in input.internal.changes.left_behind

	finding := {
		"object": change.object,
		"path": ["metadata", _field(change)],
		"message": concat("", [
			$"this StatefulSet replaces {change.formerly}, so its pods get new, empty claims, ",
			$"and the data stays behind in {change.claim} and its like",
		]),
		"help": $"keep the old {_field(change)}, or first bind the old volumes to claims with the new names",
	}
}

_field(change) := "namespace" if {
	change.moved
} else := "name"
