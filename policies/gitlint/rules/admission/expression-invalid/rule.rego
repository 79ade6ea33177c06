# METADATA
# title: A query or a template does not parse
# description: The operator refuses the object or skips it, so alerts never fire or a Secret is never made.
# entrypoint: true
# custom:
#   severity: error
#   needs: [expressions]
package gitlint.rules.admission["expression-invalid"]

findings contains finding if {
	some invalid in input.internal.expressions.invalid
	kind := input.objects[invalid.object].kind

	finding := {
		"object": invalid.object,
		"path": invalid.path,
		"key": $"{invalid.language} {invalid.name}",
		"message": $"the {invalid.language} of {invalid.name} does not parse{_reason(invalid)}, so {_outcome(kind)}",
		"help": _help(invalid),
	}
}

_reason(invalid) := $" ({invalid.reason})" if {
	invalid.reason != ""
} else := ""

_outcome(kind) := "no rule of this object is loaded" if {
	kind == "PrometheusRule"
} else := "the operator writes no Secret"

_help(invalid) := "correct the query" if {
	invalid.language == "PromQL"
} else := `read a key with a dash as {{ index . "some-key" }}` if {
	contains(invalid.reason, "U+002D")
} else := "correct the template"
