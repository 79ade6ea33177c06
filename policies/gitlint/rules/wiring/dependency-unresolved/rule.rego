# METADATA
# title: dependsOn names nothing, or forms a cycle
# description: The Kustomization or release waits for ever, and nothing of it is applied.
# entrypoint: true
# custom:
#   severity: error
#   needs: [order, references]
package gitlint.rules.wiring["dependency-unresolved"]

import data.gitlint.lib
import data.gitlint.references

findings contains finding if {
	some broken in _missing
	owner := input.owners[broken.object]
	owner.kind != "ResourceSet"
	not references.is_unjudged(broken)

	problem := $"{lib.named(owner)} depends on {lib.named(broken.target)}, which {_state(broken)}, so it waits for ever"

	finding := object.union(references.fix(broken), {
		"object": broken.object,
		"path": array.slice(broken.path, 0, 3),
		"message": $"{problem}{_advice(broken).hint}",
		"help": _advice(broken).help,
		"related": broken.related,
		"assumes": broken.assumes,
		"cause": references.cause(broken),
	})
}

# A ResourceSet can wait for an object of any kind, so its entries are judged as other references are.
findings contains references.finding(broken, ", so it waits for ever") if {
	some broken in _missing
	input.owners[broken.object].kind == "ResourceSet"
}

findings contains finding if {
	some cycle in input.internal.order.cycles

	first := cycle[0]
	chain := concat(", which ", [_link(wait) | some wait in cycle])
	creates := "creation" in {wait.why | some wait in cycle}

	finding := {
		"object": first.from.key,
		"path": first.path,
		"key": "cycle",
		"message": $"{first.from.name} {chain}, so it waits for ever",
		"assumes": lib.assuming(creates, "new-cluster", "the cluster is new; a running one has created each of them"),
		"help": "remove one link of the cycle",
		"related": [{"object": wait.from.key, "path": wait.path, "label": _link(wait)} |
			some wait in array.slice(cycle, 1, count(cycle))
		],
	}
}

unjudged contains [broken.object, broken.path] if {
	some broken in _missing
	references.is_unjudged(broken)
}

_missing contains broken if {
	some broken in input.internal.references.broken
	broken.role == "dependency"
}

_state(broken) := "the change takes out of Git" if {
	broken.removed
	broken.assumes != []
} else := "does not exist"

_advice(broken) := {"hint": references.hint(broken), "help": $"name {broken.near.text}"} if {
	broken.near
} else := {"hint": $"; did you mean {lib.named(broken.similar)}?", "help": "correct the name"} if {
	broken.similar.kind == broken.target.kind
} else := {
	"hint": $"; {lib.named(broken.similar)} has that name, but another kind",
	"help": $"name a {broken.target.kind}: dependsOn looks at no other kind",
} if {
	broken.similar
} else := {
	"hint": references.hint(broken),
	"help": "correct or remove the entry, or list a target made outside Git under `externals`",
}

_link(wait) := $"{_verbs[wait.why]} {wait.to.name}"

_verbs := {"dependsOn": "depends on", "health": "waits for the health of", "creation": "is created by"}
