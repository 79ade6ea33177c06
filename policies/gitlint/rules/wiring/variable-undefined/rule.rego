# METADATA
# title: A substituted variable has no value
# description: Flux refuses the build, or replaces the expression with nothing.
# entrypoint: true
# custom:
#   severity: error
#   needs: [variables]
package gitlint.rules.wiring["variable-undefined"]

import data.gitlint.lib

findings contains finding if {
	some use in input.internal.variables.undefined

	expression := concat("", ["${", use.name, "}"])
	problem := $"{expression} has no value in {lib.named(use.owner)}"

	finding := {
		"object": use.object,
		"path": use.path,
		"text": use.text,
		"key": use.name,
		"severity": _severity(use),
		"message": $"{problem}, so {_flux} {_outcome}{_unless(use)}{_hint(use)}",
		"help": $"define it in spec.postBuild, or write ${expression} if it is not meant for Flux",
	}
}

_severity(use) := "error" if {
	input.cluster.strict_substitution
	not use.may_be_patched
} else := "warning"

_unless(use) := ", unless a parent's patch defines it" if {
	use.may_be_patched
} else := ""

default _outcome := "silently replaces it with nothing"

_outcome := "applies nothing of that Kustomization" if input.cluster.strict_substitution

_flux := $"Flux {input.cluster.flux.text} (assumed; set fluxVersion if yours is older)" if {
	input.cluster.flux.origin == "assumed"
} else := $"Flux {input.cluster.flux.text}"

_hint(use) := $"; did you mean {use.nearest}?" if {
	use.nearest
} else := ""
