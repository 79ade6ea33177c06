# METADATA
# title: Values do not mean what they seem to
# description: A key is repeated, "false" is quoted, or a null, a zero or a probe is lost on the way to the chart.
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

findings contains finding if {
	some dropped in input.internal.values.suspects
	dropped.slip == "null"

	finding := {
		"object": dropped.release,
		"values": dropped.values,
		"key": $"null {dropped.key}",
		"message": $"kustomize drops the null of {dropped.key} as it patches, so Helm never sees it and keeps the default",
		"help": "set the null with a JSON patch (op: add, value: null), or in a ConfigMap under valuesFrom",
	}
}

findings contains finding if {
	some number in input.internal.values.suspects
	number.slip == "number"

	finding := {
		"object": number.release,
		"values": number.values,
		"key": $"number {number.key}",
		"message": $"{number.key} is the number {number.written}, so the chart gets it without the final zero",
		"help": $`write "{number.written}" in quotes`,
	}
}

findings contains finding if {
	some probe in input.internal.values.suspects
	probe.slip == "probe"

	finding := {
		"object": probe.release,
		"values": probe.values,
		"key": $"probe {probe.key}",
		"message": $"the chart reads {probe.key} only in a custom probe, so the container gets the chart's own check",
		"help": "set custom: true beside enabled",
	}
}

_where(lines) := $", {lines} lines above" if {
	lines > 1
} else := ""
