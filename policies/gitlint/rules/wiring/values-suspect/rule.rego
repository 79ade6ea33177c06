# METADATA
# title: Values do not mean what they seem to
# description: A repeated key drops the earlier one, and the text "false" is true to a template.
# entrypoint: true
# custom:
#   severity: warning
#   fixable: true
#   needs: [quoted_false_values, repeated_values]
package gitlint.rules.wiring["values-suspect"]

findings contains finding if {
	some repeated in input.repeated_values

	finding := {
		"object": repeated.release,
		"key": $"repeated {repeated.key}",
		"at": repeated.at,
		"message": $"the values set {repeated.key} twice, so Helm silently drops the first one{_where(repeated.lines_apart)}",
		"help": "merge the two into one key",
	}
}

findings contains finding if {
	some quoted in input.quoted_false_values

	finding := {
		"object": quoted.release,
		"values": quoted.values,
		"key": $"quoted {quoted.key}",
		"message": $`{quoted.key} is the text "false", which the chart takes for true, so it switches this on`,
		"help": "write false without quotes",
		"fix": {"set": [{"path": quoted.values, "value": false}]},
	}
}

_where(lines) := $", {lines} lines above" if {
	lines > 1
} else := ""
