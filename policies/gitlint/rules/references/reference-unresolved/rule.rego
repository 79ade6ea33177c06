# METADATA
# title: An object needs another that is not there
# description: A pod does not start, or a resource never turns ready, for want of something that it names.
# entrypoint: true
# custom:
#   severity: error
#   needs: [references]
package gitlint.rules.references["reference-unresolved"]

import data.gitlint.references

findings contains references.finding(broken, _outcome(broken)) if some broken in _own

unjudged contains [broken.object, broken.path, broken.text] if {
	some broken in _own
	broken.need != "usual"
	broken.role != "values"
	references.is_unjudged(broken)
}

_own contains broken if {
	some broken in input.internal.references.broken
	broken.role != "dependency"
	broken.lacks != "later"
	not references.is_route(broken)
}

_outcome(broken) := ", so nothing acts on this resource" if {
	broken.lacks == "controller"
} else := "" if {
	broken.need == "wanted"
	not broken.role in {"subject", "marker"}
} else := ", so the container gets an empty folder in place of the file" if {
	broken.lacks in {"subPath", "item"}
} else := $", so {_outcomes[broken.role]}" if {
	broken.assumes == []
} else := $"; without it, {_outcomes[broken.role]}"

_outcomes := {
	"pod": "the pod cannot start",
	"unmounted": "no container can mount the volume",
	"namespace": "nothing can be applied in it",
	"health": "the health check never passes",
	"address": "connections to it fail",
	"backup": "the backup fails",
	"claim": "the claim is never bound",
	"decryption": "the Kustomization never builds",
	"definition": "the resource cannot be applied",
	"subject": "the binding grants nothing to it",
	"marker": "the image is never updated",
	"": "the object that names it cannot work",
}
