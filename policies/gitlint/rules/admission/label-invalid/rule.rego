# METADATA
# title: A label is invalid
# description: The API server refuses an object with a malformed label, such as a chart version to which Flux added "+".
# entrypoint: true
# custom:
#   severity: error
#   needs: [admission]
package gitlint.rules.admission["label-invalid"]

import data.gitlint.faults

findings contains faults.refusal(finding) if {
	some label in input.internal.admission.faults
	label.class == "label"

	[why, help] := _reason(label)

	finding := {
		"object": label.object,
		"path": label.path,
		"message": $"the API server refuses the label {_key(label)}={label.value}: {why}",
		"help": help,
	}
}

_key(label) := "job-name" if {
	label.reason == "job-name"
} else := label.path[count(label.path) - 1]

_reason(label) := _version_suffix if {
	label.reason == "characters"
	contains(label.value, "+")
	input.objects[label.object].owner.kind == "HelmRelease"
} else := _reasons[label.reason]

_version_suffix := [
	`a value cannot hold "+", which Flux adds to the version of a chart that follows a revision or a digest`,
	`have the chart pipe its version through replace "+" "_", or overwrite the label in a post-renderer`,
]

_reasons := {
	"key": ["the key is malformed", "write the key as NAME or DOMAIN/NAME, with at most 63 characters in NAME"],
	"not-text": ["YAML does not read the value as text", "put the value in quotes"],
	"too-long": ["the value is longer than 63 characters", "shorten it, or make it an annotation"],
	"characters": [
		`a value holds only letters, digits, "-", "_" and ".", and begins and ends with a letter or digit`,
		"change the value, or make it an annotation",
	],
	"pod-security": [
		"Pod Security has no such level or version",
		"a level is privileged, baseline or restricted; a version is latest or v1.MINOR",
	],
	"job-name": ["a Job's name becomes this label, which holds 63 characters", "shorten the Job's name"],
}
