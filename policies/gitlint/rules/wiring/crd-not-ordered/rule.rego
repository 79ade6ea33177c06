# METADATA
# title: A custom resource is applied before its CRD
# description: On a cluster that lacks the CRD, the Kustomization or release that holds the resource fails.
# entrypoint: true
# custom:
#   severity: error
#   needs: [early_resources, crds]
package gitlint.rules.wiring["crd-not-ordered"]

import data.gitlint.lib

findings contains finding if {
	some early in _early
	not early.may_be_unrendered

	kind := input.objects[early.object].kind
	cause := $"the CRD for {kind} comes from {lib.named(early.provider)}, which {lib.named(early.owner)} has yet to create"

	finding := {
		"object": early.object,
		"path": ["kind"],
		"severity": _severity(early),
		"message": $"{cause}; on a cluster without that CRD the dry run fails, and neither is ever applied",
		"help": $"move the {kind} to a Kustomization that depends on the one that brings the CRD{_otherwise(early)}",
		"related": [{"object": early.provider.key, "path": ["metadata", "name"], "label": "brings the CRD"}],
	}
}

findings contains finding if {
	some use in input.internal.crds.unordered
	not _unjudged(use)

	finding := object.union({"object": use.object, "path": ["kind"]}, _verdict(use, input.objects[use.object].kind))
}

unjudged contains [early.object] if {
	some early in _early
	early.may_be_unrendered
}

unjudged contains [use.object] if {
	some use in input.internal.crds.unordered
	_unjudged(use)
}

# A CRD is most often switched off because another release brings it.
_unjudged(use) if {
	use.cause == "switched-off"
	use.may_be_unrendered
}

_verdict(use, kind) := {
	"severity": _own_severity(use),
	"message": $"{use.provider} renders both this {kind} and its CRD as templates; {_maps_first}",
	"help": "install the CRDs with a release of their own, or leave this resource out until they exist",
} if {
	use.cause == "own-template"
}

_verdict(use, kind) := {
	"severity": "warning",
	"message": $"{use.provider} has the CRD for {kind}, but this release leaves it out and nothing else brings it",
	"help": $"switch the CRD on or the {kind} off; if the CRD is installed outside Git, list it under externals",
} if {
	use.cause == "switched-off"
}

_verdict(use, kind) := {
	"severity": "warning",
	"at": {"object": use.dependency, "path": ["spec", "wait"]},
	"message": $"{use.dependency_name} does not wait for {use.provider}, which brings the CRD for {kind}, {_too_soon}",
	"help": "set wait: true, or add a health check for what brings the CRD",
	"related": [{"path": ["kind"], "label": "needs the CRD"}],
} if {
	use.cause == "loose-dependency"
}

_maps_first := "Helm looks up every kind before it applies anything, so a first install fails"

_too_soon := "so on a new cluster what depends on it fails its first tries"

_own_severity(use) := "error" if {
	not use.running
	not use.may_be_unrendered
} else := "warning"

_early contains early if {
	some early in input.early_resources
	not input.internal.crds.bootstrapped[early.provider.key]
	not _said_already(early)
}

# Where the CRDs are probably there, one warning for each release is enough.
_said_already(early) if {
	early.bootstrapped_by_helm
	early.repeat
}

_severity(early) := "error" if {
	early.beside
	early.provider.kind == "HelmRelease"
	not early.bootstrapped_by_helm
} else := "warning"

_otherwise(early) := "; if your bootstrap installs the CRD, list it under externals" if {
	early.bootstrapped_by_helm
} else := ""
