# METADATA
# title: An input is not in Git
# description: A value is encrypted or made outside Git, so a placeholder stands in for it.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [root]
package gitlint.rules.run["input-unknown"]

# The renderer reports the inputs that it lacks under this name. This is the root's own source.
findings contains finding if {
	redirect := input.internal.root.redirect
	not redirect.misspelt
	field := array.reverse(redirect.path)[0]

	finding := {
		"object": redirect.subject.key,
		"path": redirect.path,
		"key": "root source",
		"message": $"the cluster will follow another {field}, and gitlint has checked the work tree in its place",
		"help": "make sure that it exists and holds this change, since no later commit here can mend it",
	}
}
