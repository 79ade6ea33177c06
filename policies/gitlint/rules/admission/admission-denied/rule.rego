# METADATA
# title: An admission policy denies an object
# description: A policy of Kubernetes, Kyverno or Gatekeeper denies the object, or the pods that it makes.
# entrypoint: true
# custom:
#   severity: error
#   needs: [admission]
package gitlint.rules.admission["admission-denied"]

import data.gitlint.faults

findings contains faults.refusal(finding) if {
	some denial in input.internal.admission.denials
	denial.message

	policy := input.objects[denial.policy].name
	action := _action(denial)
	answer := $"{input.objects[denial.policy].kind} {policy} {action.verb} {_subjects[denial.of_pods]}"
	finding := {
		"object": denial.object,
		"path": denial.path,
		"key": $"{policy} {denial.expression}",
		"severity": action.severity,
		"assumes": denial.assumes,
		"message": $"{answer}: {denial.message}",
		"help": "change the object, or exempt it from the policy",
		"related": _related(denial),
	}
}

unjudged contains [denial.object, denial.policy, denial.binding, denial.expression] if {
	some denial in input.internal.admission.denials
	not denial.message
}

_action(denial) := {"verb": "denies", "severity": "error"} if {
	denial.denies
} else := {"verb": "audits", "severity": "info"} if {
	denial.audits
} else := {"verb": "warns of", "severity": "warning"}

_related(denial) := [{"object": denial.policy, "path": ["spec"], "label": "the policy"}] if {
	denial.binding == ""
} else := [
	{"object": denial.policy, "path": ["spec", "validations"], "label": "the policy"},
	{"object": denial.binding, "path": ["spec", "validationActions"], "label": "its binding"},
]

_subjects := {true: "its pods", false: "the object"}
