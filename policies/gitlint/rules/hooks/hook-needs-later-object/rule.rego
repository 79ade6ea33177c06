# METADATA
# title: A pre-install hook needs an object that comes later
# description: Helm waits for the hook before it creates the object, so a first install times out.
# entrypoint: true
# custom:
#   severity: error
#   needs: [pod_needs]
package gitlint.rules.hooks["hook-needs-later-object"]

findings contains finding if {
	some need in input.pod_needs
	pod := input.pods[need.pod]
	"pre-install" in pod.hooks

	every provider in need.providers {
		provider.same_release
		not _in_time(provider)
	}

	what := $"{need.kind} {need.name}, which its release creates only afterwards"

	finding := {
		"object": pod.object,
		"path": need.path,
		"message": $"the pre-install hook needs {what}, so its pod never starts and a first install fails",
		"help": $"make the {need.kind} a pre-install hook of lower weight, or create it outside the release",
		"related": [{"object": need.providers[0].object, "path": ["metadata", "name"], "label": "created later"}],
	}
}

_in_time(provider) if {
	"pre-install" in provider.runs
	provider.earlier
}
