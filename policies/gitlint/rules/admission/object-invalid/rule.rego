# METADATA
# title: The API server refuses an object
# description: A field has the wrong type or value, is missing or unknown, or breaks a rule of its CRD.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [server, bad_labels, odd_quantities, resource_faults]
package gitlint.rules.admission["object-invalid"]

import data.gitlint.faults

findings contains faults.finding(fault, _severity(fault), _message(fault), _advice(fault)) if {
	some fault in input.internal.server.faults
	not fault.dropped
	not _named_by_another_rule(fault)
}

findings contains finding if {
	some fault in input.internal.server.faults
	fault.dropped
	fault.path == ["apiVersion"]

	finding := {
		"object": fault.object,
		"path": ["kind"],
		"message": "the document has no apiVersion, so Flux passes over it and never applies it",
		"help": "add its apiVersion",
	}
}

_severity(fault) := "info" if {
	fault.widespread
} else := "warning" if {
	fault.doubt
} else := "warning" if {
	_depends_on_method(fault)
} else := "error"

# An upgrade keeps the method of its release's install, which Git cannot tell.
_depends_on_method(fault) if {
	fault.server_side_only
	fault.method == "either"
}

_message(fault) := $"a fresh install would fail, since a server-side apply refuses {fault.field}" if {
	_depends_on_method(fault)
} else := $"the API server refuses {fault.field} in the update of the running object" if {
	fault.on_update
} else := $"the API server refuses {fault.field}"

_advice(fault) := "change the running object first, or give the object a new name so that it is created afresh" if {
	fault.on_update
} else := "put the value in quotes; a variable's quotes must be part of its value" if {
	regex.match(`^it must be text, not (a|the) (number|boolean)`, fault.detail)
} else := "give it a value, or leave the key out" if {
	fault.detail == "it cannot be null"
} else := ""

_named_by_another_rule(fault) if {
	some path in _quantities[fault.object]
	fault.path == path
}

_named_by_another_rule(fault) if {
	some label in _labels[fault.object]
	fault.path == label.path
}

# label-invalid names a label once, however often the object repeats it.
_named_by_another_rule(fault) if {
	some label in _labels[fault.object]
	[holder, key] := array.slice(fault.path, count(fault.path) - 2, count(fault.path))
	holder in {"labels", "matchLabels", "nodeSelector", "selector"}
	key == label.key
}

_named_by_another_rule(fault) if {
	not fault.kind in {"unknown-field", "wrong-type"}
	not "claims" in fault.path
	some holder in _resources[fault.object]
	array.slice(fault.path, 0, count(holder) + 1) == array.concat(holder, ["resources"])
}

_quantities[odd.object] contains odd.path if some odd in input.odd_quantities

_labels[label.object] contains label if some label in input.bad_labels

# The containers and pods for whose resources resources-invalid or request-exceeds-limit has a finding.
_resources[fault.object] contains fault.path if some fault in input.resource_faults

# The server places a container's limit above its pod's in the pod's resources.
_resources[fault.object] contains array.slice(fault.path, 0, count(fault.path) - 2) if {
	some fault in input.resource_faults
	fault.fault == "above-pod"
}

_resources[holder.object] contains holder.path if {
	count(input.internal.server.faults) > 0
	some holder in array.concat(input.containers, input.pods)
	some name, limit in holder.limits
	holder.requests[name].value > limit.value
}
