# METADATA
# title: A request is above its limit
# description: The API server refuses a pod that requests more than its limit, even a LimitRange's default one.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [operators]
package gitlint.rules.admission["request-exceeds-limit"]

import data.gitlint.faults
import data.gitlint.lib

findings contains _finding(container, $`container "{container.name}"`, name) if {
	some container in input.containers
	some name, limit in container.limits
	container.requests[name].value > limit.value
}

findings contains _finding(pod, "the pod", name) if {
	some pod in input.pods
	some name, limit in pod.limits
	pod.requests[name].value > limit.value
}

findings contains object.union(_finding(sized, "the operator's pod", name), {"assumes": sized.assumes}) if {
	some sized in input.internal.operators.sized
	some name, limit in sized.limits
	sized.requests[name].value > limit.value
}

_finding(holder, called, name) := faults.refusal(finding) if {
	request := holder.requests[name]
	limit := holder.limits[name]
	asked := $"{called} requests {lib.amount_text(request)} of {name}"

	finding := {
		"object": holder.object,
		"path": lib.resource_path(holder, _side(request), name),
		"message": $"{asked}, above its limit of {lib.amount_text(limit)}, so the API server refuses it",
		"help": $"set a limit of at least {request.text}, or request less",
		"related": [object.union(amount.default_at, {"label": "the default"}) | some amount in [request, limit]],
		"fix": _fix(holder, name),
	}
}

# A pod's request that is the sum of its containers' is written nowhere.
_side(request) := "limits" if {
	request.from == "containers"
} else := "requests"

# A limit of less than a mebibyte is a mistake in the unit, which resources-invalid mends.
_fix(holder, name) := null if {
	name != "cpu"
	holder.limits[name].value < lib.mebibyte
} else := {"guess": true, "set": [{
	"path": lib.resource_path(holder, "limits", name),
	"value": holder.requests[name].text,
}]}
