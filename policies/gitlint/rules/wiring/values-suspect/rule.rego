# METADATA
# title: Values do not mean what they seem to
# description: A key is repeated, "false" is quoted, or a mapping stands where the chart wants text.
# entrypoint: true
# custom:
#   severity: warning
#   fixable: true
#   needs: [values.suspects]
package gitlint.rules.wiring["values-suspect"]

findings contains finding if {
	some repeated in input.internal.values.suspects
	repeated.slip == "repeated"

	finding := {
		"object": repeated.release,
		"key": $"repeated {repeated.key}",
		"at": repeated.at,
		"message": $"the values set {repeated.key} twice, so Helm silently drops the first one{_where(repeated.lines_apart)}",
		"help": "merge the two into one key",
	}
}

findings contains finding if {
	some quoted in input.internal.values.suspects
	quoted.slip == "quoted"

	finding := {
		"object": quoted.release,
		"values": quoted.values,
		"key": $"quoted {quoted.key}",
		"message": $`{quoted.key} is the text "false", which the chart takes for true, so it switches this on`,
		"help": "write false without quotes",
		"fix": {"set": [{"path": quoted.values, "value": false}]},
	}
}

findings contains finding if {
	some printed in input.internal.values.suspects
	printed.slip == "printed"

	finding := {
		"object": printed.release,
		"values": printed.values,
		"key": $"printed {printed.key}",
		"message": $"{printed.key} is a mapping, and the chart prints it as the text map[…]",
		"help": "give it a single value; to take that from a Secret, use valuesFrom with a targetPath",
	}
}

_where(lines) := $", {lines} lines above" if {
	lines > 1
} else := ""
