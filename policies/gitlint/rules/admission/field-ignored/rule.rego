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

findings contains object.union(finding, {"severity": _severity(fault)}) if {
	some fault in input.internal.admission.faults
	fault.dropped
	fault.path != ["apiVersion"]

	finding := faults.finding(fault, $"{fault.field} has no effect", _advice[fault.kind])
}

_severity(fault) := "error" if {
	fault.written
	_is_slip(fault)
} else := "warning"

_is_slip(fault) if fault.meant

_is_slip(fault) if fault.belongs

_advice := {
	"unknown-field": "remove the field",
	"gated-field": "remove the field, or state the cluster's version with kubeVersion",
	"lost-metadata": "put the value in quotes",
}
