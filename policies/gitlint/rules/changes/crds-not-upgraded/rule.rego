# METADATA
# title: A chart's CRDs change, and Flux keeps the old ones
# description: The new version runs against the old CRDs, which drop or refuse its new fields.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [crds, base]
package gitlint.rules.changes["crds-not-upgraded"]

findings contains finding if {
	some change in input.internal.crds.folder_changes
	not change.by_job
	names := _skipped(change)
	names != []
	which := $"{_some(names)} in its crds folder"

	finding := {
		"object": change.owner,
		"at": change.at,
		"key": change.version,
		"message": $"chart version {change.version} changes {which}, and Flux {_why[change.policy]}",
		"assumes": change.assumes,
		"help": "set upgrade.crds to CreateReplace",
	}
}

_skipped(change) := change.changed if change.policy == "Create"

_skipped(change) := array.concat(change.changed, change.added) if change.policy == "Skip"

_why := {
	"Create": "leaves existing CRDs as they are on an upgrade",
	"Skip": "applies none of them, because upgrade.crds is Skip",
}

_some(names) := $"the CRD {names[0]}" if count(names) == 1

_some(names) := $"{count(names)} CRDs, such as {min(names)}," if count(names) > 1
