# METADATA
# title: Two owners write one object or release
# description: Each owner undoes what the other wrote, again and again, with no change in Git.
# entrypoint: true
# custom:
#   severity: error
#   needs: [owners]
package gitlint.rules.upgrades["two-owners"]

import data.gitlint.lib

findings contains finding if {
	some writers in _writers_of
	count(writers) > 1
	keys := sort(writers)
	[first] := array.slice(_by_right(keys), 0, 1)

	some key in keys
	key != first

	owner := input.owners[key]
	both := $"{lib.named(owner)} and {lib.named(input.owners[first])}"
	release := $"{owner.release.storage_namespace}/{owner.release.name}"

	finding := {
		"object": key,
		"path": _name_path(key),
		"message": $"{both} both write the Helm release {release}, so each upgrades over the other for ever",
		"help": "give one of them another releaseName, or remove it",
		"related": [{"object": first, "path": _name_path(first), "label": "the other HelmRelease"}],
	}
}

findings contains finding if {
	some shared in input.internal.owners.shared

	rivals := [rival | some rival in shared.rivals; _contends(shared, rival)]
	[worst] := array.slice(array.concat([rival | some rival in rivals; _conflicts(rival)], rivals), 0, 1)

	writers := _writers(shared.first, worst, count(rivals) - 1)

	finding := {
		"object": worst.object,
		"path": object.get(worst, "differs", ["metadata", "name"]),
		"severity": _severity(worst),
		"message": $"{lib.named(input.objects[worst.object])} is written by {writers}{_outcome(worst)}",
		"cause": _cause(shared, worst),
		"help": _help(worst),
		"related": [{
			"object": shared.first.object,
			"path": object.get(worst, "differs", ["metadata", "name"]),
			"label": $"the copy of {lib.named(shared.first.owner)}",
		}],
	}
}

_storage(key) := [input.owners[key].release.storage_namespace, input.owners[key].release.name]

_same_release(first, rival) if _storage(first) == _storage(rival)

# Two owners may render one HelmRelease, which is still one writer.
_copies[[owner.namespace, owner.name]] contains key if {
	some key, owner in input.owners
	owner.release.name != ""
	not owner.suspended
}

_writers_of[storage] contains key if {
	some copies in _copies
	key := min(copies)
	storage := _storage(key)
	not lib.unknown(concat("/", storage))
}

# The HelmRelease that is named after the release keeps it; the others are the ones to change.
_by_right(keys) := array.concat(named_alike, keys) if {
	named_alike := [key | some key in keys; input.owners[key].name == input.owners[key].release.name]
}

_name_path(key) := ["spec", "releaseName"] if {
	input.owners[key].manifest.spec.releaseName
} else := ["metadata", "name"]

_contends(shared, rival) if {
	rival.writes in {"always", "merged", "at-times"}
	not _same_release(shared.first.owner.key, rival.owner.key)
	not _adopts_flux(shared, rival)
	not _adds_fields(shared.first, rival)
}

# Flux is installed one way and then takes itself over another way. Only two Kustomizations that
# disagree keep changing it.
_adopts_flux(shared, rival) if {
	shared.flux_component
	not _conflicts(rival)
}

_adopts_flux(shared, rival) if {
	shared.flux_component
	{shared.first.owner.kind, rival.owner.kind} != {"Kustomization"}
}

# ssa: Merge exists to add fields to another controller's object.
_adds_fields(first, rival) if {
	"merged" in {first.writes, rival.writes}
	first.owner.kind != rival.owner.kind
	not _conflicts(rival)
}

_writers(first, rival, 0) := $"both {lib.named(first.owner)} and {lib.named(rival.owner)}"

_writers(first, rival, more) := $"{lib.named(first.owner)}, {lib.named(rival.owner)} and {more} more" if more > 0

_help(rival) := $"set crds: Skip under both install and upgrade of {lib.named(rival.owner)}" if {
	rival.writes == "at-times"
	not input.objects[rival.object].hook
} else := $"keep it in one owner; so that removing a copy does not delete it, first mark it {_keeps[rival.owner.kind]}"

_keeps := {
	"Kustomization": "kustomize.toolkit.fluxcd.io/prune: disabled",
	"HelmRelease": "helm.sh/resource-policy: keep",
	"ResourceSet": "fluxcd.controlplane.io/prune: disabled",
}

_conflicts(rival) if {
	rival.differs
	not rival.harmless
}

# Each field on which owners disagree takes a decision of its own.
_cause(shared, rival) := concat(": ", array.concat([object.get(shared, "cause", "")], dispute)) if {
	named := input.objects[rival.object]
	dispute := [$"{rival.field} of {named.kind} {named.name}" | _conflicts(rival)]
}

_severity(rival) := "error" if {
	_conflicts(rival)
	rival.writes != "at-times"
} else := "warning"

_outcome(rival) := $", which disagree on {rival.field}, so whichever runs last undoes the other" if {
	_conflicts(rival)
} else := "; they disagree on whether it may be pruned, so that protection comes and goes" if {
	endswith(rival.field, `/prune"]`)
} else := $"; the copies differ harmlessly in {rival.field}, but either owner can change or delete it" if {
	rival.differs
} else := "; the copies agree today, but either owner can change or delete it under the other" if {
	rival.writes != "at-times"
} else := "; the copies agree today, but an upgrade of either replaces it under the other"
