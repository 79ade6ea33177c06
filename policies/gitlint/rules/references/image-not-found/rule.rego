# METADATA
# title: An image does not exist
# description: The registry has no such tag or digest, so the pod stays in ImagePullBackOff.
# entrypoint: true
# custom:
#   severity: error
#   needs: [images, network]
package gitlint.rules.references["image-not-found"]

findings contains finding if {
	some at in input.internal.images.missing
	container := input.containers[at]

	finding := {
		"object": container.object,
		"path": array.concat(container.path, ["image"]),
		"key": concat(" ", [container.name, container.image]),
		"message": $`the registry has no image {container.image}, so container "{container.name}" cannot start`,
		"help": "name a tag or digest that was pushed, or push this one first",
	}
}

unjudged contains [container.object, container.image] if {
	some at in input.internal.images.unanswered
	container := input.containers[at]
}
