# METADATA
# title: A custom resource is applied before its CRD
# description: The resource fails its dry run, so the release that would bring its CRD is never created.
# entrypoint: true
# custom:
#   severity: error
#   needs: [early_resources]
package gitlint.rules.wiring["crd-not-ordered"]

import data.gitlint.lib

findings contains finding if {
	some early in input.early_resources
	not early.may_be_unrendered
	not _said_already(early)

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
