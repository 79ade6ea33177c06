# METADATA
# title: An admission policy denies an object
# description: A ValidatingAdmissionPolicy of the cluster denies the object, or the pods that it makes.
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
	answer := $"ValidatingAdmissionPolicy {policy} {_verbs[denial.denies]} {_subjects[denial.of_pods]}"
	finding := {
		"object": denial.object,
		"path": denial.path,
		"key": $"{policy} {denial.expression}",
		"severity": _severities[denial.denies],
		"assumes": denial.assumes,
		"message": $"{answer}: {denial.message}",
		"help": "change the object, or exempt it in the policy's binding",
		"related": [
			{"object": denial.policy, "path": ["spec", "validations"], "label": "the policy"},
			{"object": denial.binding, "path": ["spec", "validationActions"], "label": "its binding"},
		],
	}
}

unjudged contains [denial.object, denial.binding, denial.expression] if {
	some denial in input.internal.admission.denials
	not denial.message
}

_verbs := {true: "denies", false: "warns of"}

_subjects := {true: "its pods", false: "the object"}

_severities := {true: "error", false: "warning"}
