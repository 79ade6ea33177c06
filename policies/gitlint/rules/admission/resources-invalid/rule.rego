# METADATA
# title: Resources are malformed
# description: The API server refuses a quantity or a resource, or a size is in thousandths of a byte.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [admission]
package gitlint.rules.admission["resources-invalid"]

import data.gitlint.faults

findings contains faults.refusal(finding) if {
	some fault in input.internal.admission.faults
	fault.reason in {"not-a-quantity", "not-a-size"}

	finding := {
		"object": fault.object,
		"path": fault.path,
		"message": $"{json.marshal(fault.value)} is not a quantity, so the API server refuses the object",
		"help": "write a number with one of the suffixes m, k, M, G, T, Ki, Mi, Gi or Ti",
		"fix": _respelled(fault),
	}
}

findings contains faults.refusal(finding) if {
	some fault in input.internal.admission.faults
	fault.reason == "thousandths"

	meant := $"{trim_suffix(fault.value, "m")}Mi"
	finding := {
		"object": fault.object,
		"path": fault.path,
		"message": $"{fault.detail}, because m means thousandths",
		"help": $"write {meant}",
		"fix": {"set": [{"path": fault.path, "value": meant}]},
	}
}

# The reason "above-limit" is request-exceeds-limit's.
findings contains faults.refusal(finding) if {
	some fault in input.internal.admission.faults
	fault.class == "resources"
	[why, help] := _faults[fault.reason]

	finding := {
		"object": fault.object,
		"path": fault.path,
		"key": fault.reason,
		"message": $"the API server refuses {fault.field}: {why}{_other(fault)}",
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

# The server ends with the amount that this one is measured against.
_other(fault) := regex.find_n(` of \S+$`, fault.detail, 1)[0] if {
	fault.reason in {"below-limit", "below-containers", "above-pod"}
} else := ""

_equal_limit(fault) := {"set": [{"path": path, "value": $"{fault.value}"}]} if {
	fault.reason == "no-limit"
	last := count(fault.path) - 1
	path := array.concat(array.slice(fault.path, 0, last - 1), ["limits", fault.path[last]])
} else := null

# 1GB becomes 1G, and 512mib becomes 512Mi.
_respelled(odd) := {"set": [{"path": odd.path, "value": $"{number}{suffix}"}]} if {
	odd.reason == "not-a-size"
	is_string(odd.value)
	[[_, number, unit, binary]] := regex.find_all_string_submatch_n(`^([0-9.]+) ?([kmgt])(i?)b?$`, lower(odd.value), 1)
	suffix := object.get({"k": "k"}, $"{unit}{binary}", $"{upper(unit)}{binary}")
} else := null
