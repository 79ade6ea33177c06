# METADATA
# title: Resources are malformed
# description: The API server refuses a quantity or a resource, or a size is in thousandths of a byte.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [odd_quantities, resource_faults]
package gitlint.rules.admission["resources-invalid"]

import data.gitlint.lib

findings contains finding if {
	some odd in input.odd_quantities
	not odd.amount

	finding := {
		"object": odd.object,
		"path": odd.path,
		"message": $"{json.marshal(odd.written)} is not a quantity, so the API server refuses the object",
		"help": "write a number with one of the suffixes m, k, M, G, T, Ki, Mi, Gi or Ti",
		"fix": _respelled(odd),
	}
}

# Kubernetes itself spells 1.2Gi as 1288490188800m, so only a tiny size is a mistake.
findings contains finding if {
	some odd in input.odd_quantities
	odd.amount.value > 0
	odd.amount.value < lib.mebibyte

	meant := $"{trim_suffix(odd.written, "m")}Mi"
	finding := {
		"object": odd.object,
		"path": odd.path,
		"message": $"{odd.written} is {odd.amount.value} bytes, because m means thousandths",
		"help": $"write {meant}",
		"fix": {"set": [{"path": odd.path, "value": meant}]},
	}
}

findings contains finding if {
	some fault in input.resource_faults

	has := $"{fault.called} sets {fault.side}.{fault.resource} to {lib.amount_text(fault.amount)}"
	[why, help] := _faults[fault.fault]
	finding := {
		"object": fault.object,
		"path": lib.resource_path(fault, fault.side, fault.resource),
		"key": fault.fault,
		"message": $"{has}, which the API server refuses: {why}{_other(fault)}",
		"help": help,
		"fix": _equal_limit(fault),
	}
}

_faults := {
	"unknown-name": ["there is no such resource", "use cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME"],
	"not-for-pods": ["a pod as a whole has only cpu, memory and huge pages", "set it on a container"],
	"negative": ["it is negative", "write an amount of zero or more"],
	"fraction": ["this resource comes in whole pieces", "write a whole number"],
	"part-of-a-page": ["it is no whole number of pages", "write a multiple of the page size"],
	"pages-alone": ["huge pages need cpu or memory beside them", "request cpu or memory too"],
	"no-limit": ["this resource needs an equal limit", "set the limit to the same amount"],
	"below-limit": ["it must equal the limit", "set the request and the limit to the same amount"],
	"below-containers": ["it is below the containers' sum", "raise it, or lower the containers'"],
	"above-pod": ["it is above the pod's limit", "lower it, or raise the pod's"],
}

_other(fault) := $" of {fault.other.text}" if {
	fault.other
} else := ""

_equal_limit(fault) := {"set": [{"path": path, "value": fault.amount.text}]} if {
	fault.fault == "no-limit"
	path := lib.resource_path(fault, "limits", fault.resource)
} else := null

# 1GB becomes 1G, and 512mib becomes 512Mi.
_respelled(odd) := {"set": [{"path": odd.path, "value": $"{number}{suffix}"}]} if {
	odd.is_size
	is_string(odd.written)
	[[_, number, unit, binary]] := regex.find_all_string_submatch_n(`^([0-9.]+) ?([kmgt])(i?)b?$`, lower(odd.written), 1)
	suffix := object.get({"k": "k"}, $"{unit}{binary}", $"{upper(unit)}{binary}")
} else := null
