# METADATA
# title: A route leads nowhere
# description: An Ingress or a route names a Service, port or Gateway that is not there or does not take it.
# entrypoint: true
# custom:
#   severity: error
#   needs: [references]
package gitlint.rules.references["route-unresolved"]

import data.gitlint.references

findings contains references.finding(broken, _outcome(broken)) if some broken in _own

unjudged contains [broken.object, broken.path] if {
	some broken in _own
	references.is_unjudged(broken)
}

_own contains broken if {
	some broken in input.internal.references.broken
	references.is_route(broken)
}

_outcome(broken) := $", so {_outcomes[broken.role]}" if {
	broken.assumes == []
	broken.need != "wanted"
} else := $"; as it is, {_outcomes[broken.role]}"

_outcomes := {"backend": "requests to this backend fail", "parent": "the route gets no traffic from it"}
