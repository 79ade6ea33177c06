# METADATA
# title: A variable reaches the cluster as text
# description: The variable is defined, and neither Flux nor the kubelet replaces it here.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [variables]
package gitlint.rules.wiring["variable-not-substituted"]

findings contains finding if {
	some kept in input.internal.variables.kept
	not [kept.at.object, kept.name] in unjudged

	expression := concat("", ["${", kept.name, "}"])
	advice := _advice(kept)[kept.why]

	finding := object.union(kept.at, {
		"key": kept.name,
		"message": $"{expression} reaches the cluster as text, because {advice.cause}",
		"cause": _cause(kept),
		"help": advice.help,
	})
}

findings contains finding if {
	some early in input.internal.variables.early
	container := input.containers[early.container]

	finding := {
		"object": container.object,
		"path": array.concat(container.path, ["env", early.used, "value"]),
		"key": $"{container.name} {early.name}",
		"message": $`$({early.name}) reaches container "{container.name}" as text, because its env defines that only later`,
		"help": $"move {early.name} above the variable that uses it",
		"related": [{"path": array.concat(container.path, ["env", early.defined, "name"]), "label": "defined here"}],
	}
}

_cause(kept) := $"{kept.owner} has no variables" if {
	kept.why == "no-post-build"
} else := $"{kept.at.object} is not substituted ({kept.why})"

unjudged contains [kept.at.object, kept.name] if {
	input.internal.variables.mutated

	some kept in input.internal.variables.kept
	kept.why == "no-post-build"
}

_advice(kept) := {
	"no-post-build": {
		"cause": $"{kept.owner} has no variables",
		"help": $"give it a spec.postBuild that defines {kept.name}, as {kept.definer} has",
	},
	"disabled": {
		"cause": "the object is marked `substitute: disabled`",
		"help": "move the field to an object that Flux substitutes, or drop the mark and escape the other variables",
	},
	"encoded": {
		"cause": "Flux does not look into a Secret's base64",
		"help": "write it under stringData, which a secretGenerator cannot do",
	},
	"chart": {
		"cause": "Flux substitutes nothing in charts and their values files",
		"help": "set it in the HelmRelease's spec.values",
	},
}
