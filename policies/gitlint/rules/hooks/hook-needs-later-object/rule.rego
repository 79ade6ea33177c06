# METADATA
# title: A pre-install hook needs an object that comes later
# description: Helm waits for the hook before it creates the object, so a first install times out.
# entrypoint: true
# custom:
#   severity: error
#   needs: [references]
package gitlint.rules.hooks["hook-needs-later-object"]

import data.gitlint.references

findings contains finding if {
	some broken in input.internal.references.broken
	broken.lacks == "later"
	broken.part == "pre-install"

	what := $"{broken.target.kind} {broken.target.name}, which its release creates only afterwards"

	finding := {
		"object": broken.object,
		"path": broken.path,
		"message": $"the pre-install hook needs {what}, so its pod never starts and a first install fails",
		"help": $"make the {broken.target.kind} a pre-install hook of lower weight, or create it outside the release",
		"related": broken.related,
		"assumes": broken.assumes,
		"cause": references.cause(broken),
	}
}
