# METADATA
# title: Flux will delete an object that holds data
# description: A claim, Namespace or CRD leaves an owner that prunes, and its data goes with it.
# entrypoint: true
# custom:
#   severity: error
#   options: {kinds: [PersistentVolumeClaim, Namespace, CustomResourceDefinition]}
#   needs: [changes, base]
package gitlint.rules.changes["prune-destroys-data"]

import data.gitlint.lib

findings contains finding if {
	some deletion in input.internal.changes.deletions
	_holds_data(deletion)

	loss := _loss(deletion)

	finding := {
		"object": deletion.object,
		"base": true,
		"at": deletion.at,
		"severity": _severity(deletion),
		"message": $"{_cause(deletion)}, so Flux {_verb(deletion)} {lib.named(deletion)} and {loss}{_race(deletion)}",
		"help": $"first merge the annotation {_guards[deletion.owner.kind]} by itself; waive this if the data is to go",
	}
}

_holds_data(deletion) if deletion.kind in input.options["prune-destroys-data"].kinds

_holds_data(deletion) if deletion.deletes_claims

_holds_data(deletion) if _is_root(deletion)

# A bootstrapped root applies itself, and so prunes itself too.
_is_root(deletion) if deletion.object == deletion.owner.key

_runs_flux(deletion) if {
	deletion.kind == "Namespace"

	some key, owner in input.owners
	owner.namespace == deletion.name
	_starts_cluster(key, owner)
}

_starts_cluster(_, owner) if owner.synthetic

_starts_cluster(key, owner) if key in owner.objects

_loss(deletion) := "all that it applied, and no longer follows Git" if {
	_is_root(deletion)
} else := "Flux itself" if {
	_runs_flux(deletion)
} else := object.get(_losses, deletion.kind, "its data")

_losses := {
	"Namespace": "everything in it",
	"CustomResourceDefinition": "all objects of its kind",
	"StatefulSet": "its claims",
}

_guards := {
	"Kustomization": "kustomize.toolkit.fluxcd.io/prune: disabled",
	"HelmRelease": "helm.sh/resource-policy: keep",
	"ResourceSet": "fluxcd.controlplane.io/prune: disabled",
}

_severity(deletion) := "error" if {
	not _may_stay(deletion)
	not deletion.postponed
	not deletion.assumed
} else := "warning"

# Even the chance of losing Flux is too much.
_may_stay(deletion) if {
	deletion.shared
	not _runs_flux(deletion)
}

# Flux Operator guards what it takes over from a bootstrap.
_may_stay(deletion) if {
	_is_root(deletion)
	count(input.by_kind.FluxInstance) > 0
}

_cause(deletion) := $"{lib.named(deletion.trigger)} no longer applies this object" if deletion.cause == "pruned"

_cause(deletion) := $"{lib.named(deletion.trigger)} is removed, renamed or moved" if deletion.cause == "owner-pruned"

_cause(deletion) := $"a new {deletion.identity} uninstalls {lib.named(deletion.trigger)}" if {
	deletion.cause == "reinstalled"
}

_verb(deletion) := "will, once resumed, delete" if {
	deletion.postponed
} else := "deletes"

_race(deletion) := $", unless {lib.named(deletion.new_owner)} happens to apply it first" if {
	deletion.cause != "reinstalled"
	deletion.new_owner.key != deletion.owner.key
} else := ""
