# METADATA
# title: A field has no effect
# description: The object is applied without a field that its kind does not have, and nobody is told.
# entrypoint: true
# custom:
#   severity: warning
#   fixable: true
#   needs: [admission]
package gitlint.rules.admission["field-ignored"]

import data.gitlint.faults

findings contains faults.finding(fault, _severity(fault), $"{fault.field} has no effect", _advice[fault.kind]) if {
	some fault in input.internal.admission.faults
	fault.dropped
	fault.path != ["apiVersion"]
}

_severity(fault) := "error" if {
	fault.written
	not fault.doubt
	_is_slip(fault)
} else := "warning"

_is_slip(fault) if fault.meant

_is_slip(fault) if fault.belongs

_advice := {
	"unknown-field": "remove the field",
	"gated-field": "remove the field, or state the cluster's version with kubeVersion",
	"lost-metadata": "put the value in quotes",
}
