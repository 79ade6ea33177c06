# METADATA
# title: An admission policy denies an object
# description: A policy of Kubernetes, Kyverno or Gatekeeper, or a webhook, denies the object or its pods.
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
		"help": object.get(_help, input.objects[denial.policy].kind, "change the object, or exempt it from the policy"),
		"related": _related(denial),
	}
}

unjudged contains [denial.object, denial.policy, denial.binding, denial.expression] if {
	some denial in input.internal.admission.denials
	not denial.message
}

_action(denial) := {"verb": "denies", "severity": "error"} if {
	denial.denies
} else := {"verb": "reports", "severity": "info"} if {
	denial.audits
} else := {"verb": "warns of", "severity": "warning"}

_related(denial) := [{"object": denial.policy, "path": _rules_at(denial.policy), "label": "the policy"}] if {
	denial.binding == ""
} else := [
	{"object": denial.policy, "path": _rules_at(denial.policy), "label": "the policy"},
	{"object": denial.binding, "path": ["spec"], "label": "its binding"},
]

_subjects := {true: "its pods", false: "the object"}

_help := {
	"MutatingAdmissionPolicy": "give the object what the patch expects, or add a match condition to the policy",
	"ValidatingWebhookConfiguration": "use another host or path, or free this one in a change of its own",
}

_rules_at(policy) := object.get(_rule_fields, input.objects[policy].kind, ["spec"])

_rule_fields := {
	"ValidatingAdmissionPolicy": ["spec", "validations"],
	"MutatingAdmissionPolicy": ["spec", "mutations"],
	"ValidatingWebhookConfiguration": ["webhooks"],
}
