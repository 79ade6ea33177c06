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
		"severity": _severity,
		"assumes": _assumes,
		"cause": _cause(use),
		"message": $"{problem}, so {_flux} {_outcome}{_hint(use)}",
		"help": $"define it in spec.postBuild, or write ${expression} if it is not meant for Flux",
	}
}

default _severity := "warning"

_severity := "error" if input.cluster.strict_substitution

_assumes := object.get(input.internal.variables, "assumes", [])

# One mutator would bring all the names.
_cause(use) := "variables that a mutator may add" if {
	_assumes[0].kind == "mutation"
} else := $"the variable {use.name}"

default _outcome := "silently replaces it with nothing"

_outcome := "applies nothing of that Kustomization" if input.cluster.strict_substitution

_flux := $"Flux {input.cluster.flux.text} (assumed; set fluxVersion if yours is older)" if {
	input.cluster.flux.origin == "assumed"
} else := $"Flux {input.cluster.flux.text}"

_hint(use) := $"; did you mean {use.nearest}?" if {
	use.nearest
} else := ""
