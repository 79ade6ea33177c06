# METADATA
# title: The API server refuses an object
# description: A field has the wrong type or value, is missing or unknown, or breaks a rule of its CRD.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [admission]
package gitlint.rules.admission["object-invalid"]

import data.gitlint.faults
import data.gitlint.lib

findings contains faults.finding(fault, _message(fault), _advice(fault)) if {
	some fault in input.internal.admission.faults
	not fault.dropped
	fault.class == ""
}

findings contains finding if {
	some fault in input.internal.admission.faults
	fault.dropped
	fault.path == ["apiVersion"]

	finding := {
		"object": fault.object,
		"path": ["kind"],
		"message": "the document has no apiVersion, so Flux passes over it and never applies it",
		"help": "add its apiVersion",
	}
}

# Admission passes over a field with a placeholder, but no value of the variable mends these characters.
findings contains finding if {
	some [key, path, host] in _hosts
	lib.unknown(host)
	[stray] := regex.find_n(`["',/:]`, host, 1)

	finding := {
		"object": key,
		"path": path,
		"text": stray,
		"message": $"the API server refuses this host whatever its variable holds, since it has the character {stray}",
		"help": "remove the character",
	}
}

_hosts contains [key, ["spec", "rules", i, "host"], entry.host] if {
	some key in input.by_kind.Ingress
	input.objects[key].api_version == "networking.k8s.io/v1"
	some i, entry in input.objects[key].manifest.spec.rules
}

_hosts contains [key, ["spec", "hostnames", i], host] if {
	some kind in ["HTTPRoute", "GRPCRoute", "TLSRoute"]
	some key in input.by_kind[kind]
	startswith(input.objects[key].api_version, "gateway.networking.k8s.io/")
	some i, host in input.objects[key].manifest.spec.hostnames
}

_message(fault) := $"the API server refuses {fault.field} in the update of the running object" if {
	fault.on_update
} else := $"the API server refuses {fault.field}"

_advice(fault) := "change the running object first, or give the object a new name so that it is created afresh" if {
	fault.on_update
} else := "put the value in quotes; a variable's quotes must be part of its value" if {
	regex.match(`^it must be text, not (a|the) (number|boolean)`, fault.detail)
} else := "give it a value, or leave the key out" if {
	fault.detail == "it cannot be null"
} else := ""
