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

findings contains object.union(place, _advice(suspect)[suspect.slip]) if {
	some suspect in input.internal.values.suspects
	suspect.slip != "repeated"

	place := {"object": suspect.release, "values": suspect.values, "key": $"{suspect.slip} {suspect.key}"}
}

_advice(suspect) := {
	"quoted": {
		"message": $`{suspect.key} is the text "false", which the chart takes for true, so it switches this on`,
		"help": "write false without quotes",
		"fix": {"set": [{"path": suspect.values, "value": false}]},
	},
	"printed": {
		"message": $"{suspect.key} is a mapping, and the chart prints it as the text map[…]",
		"help": "give it a single value; to take that from a Secret, use valuesFrom with a targetPath",
	},
	"null": {
		"message": $"kustomize drops the null of {suspect.key} as it patches, so Helm never sees it and keeps the default",
		"help": "set the null with a JSON patch (op: add, value: null), or in a ConfigMap under valuesFrom",
	},
	"number": {
		"message": $"{suspect.key} is the number {suspect.written}, so the chart gets it without the final zero",
		"help": $`write "{suspect.written}" in quotes`,
	},
	"probe": {
		"message": $"the chart reads {suspect.key} only in a custom probe, so the container gets the chart's own check",
		"help": "set custom: true beside enabled",
	},
}

_where(lines) := $", {lines} lines above" if {
	lines > 1
} else := ""
