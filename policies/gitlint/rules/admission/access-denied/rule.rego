# METADATA
# title: Flux's account lacks a right
# description: The account that Flux acts as may not apply an object, grant a right, or store a release.
# entrypoint: true
# custom:
#   severity: error
#   needs: [admission]
package gitlint.rules.admission["access-denied"]

import data.gitlint.faults

findings contains faults.refusal(finding) if {
	some request in input.internal.admission.forbidden
	not request.unknown

	owner := input.objects[request.owner]
	acts := $"{owner.kind} {owner.namespace}/{owner.name} acts as the account {request.account}"
	finding := {
		"object": request.object,
		"path": request.path,
		"key": request.reason,
		"message": $"{acts}, which may not {request.action}{_endings[request.reason]}{_hint(request)}",
		"help": _help(request),
		"assumes": request.assumes,
		"cause": $"{request.account} {request.action}",
	}
}

unjudged contains [request.object, request.reason] if {
	some request in input.internal.admission.forbidden
	request.unknown
}

_endings := {
	"unbound": ": no binding gives it a right to write",
	"storage": ", where Helm keeps the release's records",
	"apply": "",
	"grant": "",
}

_hint(request) := $"; did you mean {request.meant}?" if {
	request.meant
} else := ""

_help(request) := $"write {request.meant}" if {
	request.meant
} else := _advice[request.reason]

_advice := {
	"unbound": "bind a role to the account, or name another in spec.serviceAccountName",
	"storage": "give the account that right, or set storageNamespace to a namespace where it has it",
	"apply": "give the account that right, or have an owner with more rights apply the object",
	"grant": "grant no more than the account holds, or have an owner with more rights apply the object",
}
