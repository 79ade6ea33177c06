# METADATA
# title: An image does not exist
# description: The registry has no such tag or digest, so the pod stays in ImagePullBackOff.
# entrypoint: true
# custom:
#   severity: error
#   needs: [images.missing, network]
package gitlint.rules.references["image-not-found"]

findings contains finding if {
	some pull in input.internal.images.missing
	pull.judged

	finding := {
		"object": pull.object,
		"path": pull.path,
		"key": concat(" ", [pull.name, pull.image]),
		"message": $"the registry has no image {pull.image}, so {_outcome(pull)}",
		"help": "name a tag or digest that was pushed, or push this one first",
	}
}

unjudged contains [pull.object, pull.image] if {
	some pull in input.internal.images.missing
	not pull.judged
}

_outcome(pull) := $`volume "{pull.name}" cannot be mounted` if {
	"reference" in pull.path
} else := $`container "{pull.name}" cannot start`
