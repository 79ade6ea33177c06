# METADATA
# title: A selector selects nothing
# description: A Service has no endpoints, a monitor no targets, or a disruption budget no pods.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [references]
package gitlint.rules.references["selector-matches-nothing"]

import data.gitlint.lib
import data.gitlint.references

findings contains finding if {
	some idle in input.internal.references.selectors
	_stands_out(idle)

	finding := object.union(references.fix(idle), {
		"object": idle.object,
		"path": idle.path,
		"key": idle.selector,
		"message": $"{_problem(idle)}, so {_outcomes[input.objects[idle.object].kind]}{references.hint(idle)}",
		"help": "correct the selector, or the labels and ports of what it is meant for",
		"related": idle.related,
		"assumes": lib.assuming(idle.ports == [], "outside", _nothing_else),
	})
}

unjudged contains [idle.object] if {
	some idle in input.internal.references.selectors
	idle.unknown
	not idle.near
}

_nothing_else := "nothing else makes what it selects; if something does, list it under `externals` in .gitlint.yaml"

_stands_out(idle) if idle.near

_stands_out(idle) if {
	not idle.unknown
	not idle.operated
}

_problem(idle) := $"no {idle.selects} has the labels {idle.selector}" if idle.ports == []

_problem(idle) := $"no {idle.selects} that it selects has a port named {lib.listed(idle.ports)}" if idle.ports != []

_outcomes := {
	"Service": "the Service has no endpoints",
	"ServiceMonitor": "nothing is scraped",
	"PodMonitor": "nothing is scraped",
	"PodDisruptionBudget": "the budget protects nothing",
}
