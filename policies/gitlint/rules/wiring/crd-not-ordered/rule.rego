# METADATA
# title: A custom resource is applied before its CRD
# description: On a cluster that lacks the CRD, the Kustomization or release that holds the resource fails.
# entrypoint: true
# custom:
#   severity: error
#   needs: [order]
package gitlint.rules.wiring["crd-not-ordered"]

import data.gitlint.lib

findings contains finding if {
	some early in input.internal.order.early_resources
	not _is_unjudged(early)

	place := {"object": early.object, "path": ["kind"], "assumes": _assumes(early), "cause": _step(early)}
	finding := object.union(place, _words(early, input.objects[early.object].kind))
}

unjudged contains [early.object] if {
	some early in input.internal.order.early_resources
	_is_unjudged(early)
}

# Something unrendered may bring the CRD first. A chart's CRD is most often switched off for that reason.
_is_unjudged(early) if {
	early.may_be_unrendered
	early.cause in {"own-release", "own-descendant", "switched-off"}
}

_assumes(early) := lib.assumes([
	lib.assuming(_needs_new_cluster(early), "new-cluster", "the cluster is new; a running one has the CRD already"),
	lib.assuming(_may_come_from_outside(early), "outside", _no_other_source),
])

_no_other_source := "nothing else installs the CRD first; if something does, list it under `externals` in .gitlint.yaml"

# On a running cluster, the owners below go on by themselves.
_needs_new_cluster(early) if {
	early.running
} else := early.cause in {"own-descendant", "loose-dependency"}

_may_come_from_outside(early) := early.may_be_bootstrapped if {
	early.cause == "own-release"
} else := early.may_be_unrendered if {
	early.cause == "own-template"
} else := early.cause == "switched-off"

# The one step that puts things in order.
_step(early) := $"{early.dependency.name} does not wait" if {
	early.cause == "loose-dependency"
} else := $"{early.owner.name} needs {early.provider.name} first"

_words(early, kind) := {
	"message": $"the CRD for {kind} comes from {early.provider.name}, which {early.owner.name} {_stuck}",
	"help": $"move the {kind} to a Kustomization that depends on the one that brings the CRD{_otherwise}",
	"related": [{"object": early.provider.key, "path": ["metadata", "name"], "label": "brings the CRD"}],
} if {
	early.cause in {"own-release", "own-descendant"}
}

_words(early, kind) := {
	"message": $"{early.provider.name} renders both this {kind} and its CRD as templates; {_maps_first}",
	"help": $"install the CRDs with a release of their own, or leave this resource out until they exist{_otherwise}",
} if {
	early.cause == "own-template"
}

_words(early, kind) := {
	"message": $"{early.provider.name} has the CRD for {kind}, but this release leaves it out and nothing else brings it",
	"help": $"switch the CRD on or the {kind} off",
} if {
	early.cause == "switched-off"
}

_words(early, kind) := {
	"at": {"object": early.dependency.key, "path": ["spec", "wait"]},
	"message": $"{early.dependency.name} does not wait for {early.provider.name}, {_brings(kind)}",
	"severity": "warning",
	"help": "set wait: true, or add a health check for what brings the CRD",
	"related": [{"path": ["kind"], "label": "needs the CRD"}],
} if {
	early.cause == "loose-dependency"
}

_stuck := "has yet to create; on a cluster without that CRD the dry run fails, and neither is ever applied"

_maps_first := "Helm looks up every kind before it applies anything, so a first install fails"

_brings(kind) := $"which brings the CRD for {kind}, so on a new cluster what depends on it fails its first tries"

_otherwise := "; if the CRD is installed outside Git, list it under `externals`"
