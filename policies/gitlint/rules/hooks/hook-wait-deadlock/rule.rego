# METADATA
# title: A workload waits for a hook that waits for the workload
# description: Flux runs post-install hooks only once the workloads are ready, so the release times out.
# entrypoint: true
# custom:
#   severity: error
#   needs: [pod_needs]
package gitlint.rules.hooks["hook-wait-deadlock"]

import data.gitlint.releases

findings contains finding if {
	some need in input.pod_needs
	pod := input.pods[need.pod]
	pod.hooks == []

	every provider in need.providers {
		provider.same_release
		provider.runs != []
	}

	action := [name | some name in ["install", "upgrade"]; _waits(need, pod, name); _comes_last(need, name)][0]
	what := $"{need.kind} {need.name}, a post-{action} hook that runs only once the pod is ready"

	finding := {
		"object": pod.object,
		"path": need.path,
		"key": $"{need.kind}/{need.name}",
		"message": $"the pod cannot start without {what}, so the {action} times out",
		"help": $"make the {need.kind} an ordinary object or a pre-{action} hook, or set spec.{action}.disableWait",
		"related": [{"object": need.providers[0].object, "path": ["metadata", "annotations"], "label": "the hook"}],
	}
}

_waits(need, pod, action) if releases.waits(need.owner, action, pod.kind)

_comes_last(need, action) if {
	events := {event | some provider in need.providers; some event in provider.runs}
	$"post-{action}" in events
	not $"pre-{action}" in events
	not _left_by_install(need, action)
}

_left_by_install(need, "upgrade") if {
	some provider in need.providers
	provider.lasts
	strings.any_suffix_match(provider.runs, "-install")
}
