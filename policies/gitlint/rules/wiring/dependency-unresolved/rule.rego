# METADATA
# title: dependsOn names nothing, or forms a cycle
# description: The Kustomization or release waits for ever, and nothing of it is applied.
# entrypoint: true
# custom:
#   severity: error
#   needs: [dependency_cycles, missing_dependencies, references]
package gitlint.rules.wiring["dependency-unresolved"]

import data.gitlint.lib
import data.gitlint.references

findings contains finding if {
	some missing in input.missing_dependencies

	problem := $"{lib.named(missing.owner)} depends on {lib.named(missing)}, which does not exist, so it waits for ever"
	advice := _advice(missing)

	finding := object.union(object.remove(advice, ["hint"]), {
		"object": missing.owner.key,
		"path": missing.path,
		"severity": _severity(missing),
		"message": $"{problem}{advice.hint}",
	})
}

findings contains references.finding(broken, ", so it waits for ever") if some broken in _of_resource_sets

findings contains finding if {
	some cycle in input.dependency_cycles

	first := cycle.steps[0]
	chain := concat(", which ", [_link(step) | some step in cycle.steps])
	outcome := _outcome({step.why | some step in cycle.steps})

	finding := {
		"object": first.from.key,
		"path": first.path,
		"key": "cycle",
		"severity": outcome.severity,
		"message": $"{lib.named(first.from)} {chain}, so {outcome.text}",
		"help": "remove one link of the cycle",
		"related": [{"object": step.from.key, "path": step.path, "label": _link(step)} |
			some step in array.slice(cycle.steps, 1, count(cycle.steps))
		],
	}
}

unjudged contains [missing.owner.key, missing.path] if {
	some missing in input.missing_dependencies
	not _severity(missing)
}

unjudged contains [broken.object, broken.path] if {
	some broken in _of_resource_sets
	references.is_unjudged(broken)
}

# A ResourceSet can wait for an object of any kind, so missing_dependencies leaves it out.
_of_resource_sets contains broken if {
	some broken in input.internal.references.broken
	broken.role == "dependency"
	input.owners[broken.object].kind == "ResourceSet"
}

# Beside something unrendered, the evidence decides.
_severity(missing) := "error" if not missing.may_be_unrendered

_severity(missing) := references.severity(broken) if {
	missing.may_be_unrendered
	broken := _entries[missing.owner.key][missing.path[2]]
	not references.is_unjudged(broken)
}

_entries[broken.object][broken.path[2]] := broken if {
	some broken in input.internal.references.broken
	broken.role == "dependency"
}

_link(step) := $"{_verbs[step.why]} {lib.named(step.to)}"

_verbs := {"dependsOn": "depends on", "health": "waits for the health of", "creation": "is created by"}

_outcome(reasons) := {"severity": "warning", "text": "a new cluster never gets past it"} if {
	"creation" in reasons
} else := {"severity": "error", "text": "it waits for ever"}

_advice(missing) := advice if {
	[other] := [namesake |
		some namesake in missing.namesakes
		namesake.kind == missing.kind
		namesake != missing.owner
	]

	path := array.concat(array.slice(missing.path, 0, 3), ["namespace"])
	advice := {
		"hint": $"; did you mean {lib.named(other)}?",
		"help": $"set the entry's namespace to {other.namespace}",
		"fix": {"suggest": [{"path": path, "value": other.namespace}]},
	}
} else := advice if {
	[other] := array.slice([namesake | some namesake in missing.namesakes; namesake.kind != missing.kind], 0, 1)

	advice := {
		"hint": $"; {lib.named(other)} has that name, but another kind",
		"help": $"name a {missing.kind}: dependsOn looks at no other kind",
	}
} else := advice if {
	entry := _entries[missing.owner.key][missing.path[2]]
	entry.near.how == "typo"

	words := {"hint": $"; did you mean {missing.nearest}?", "help": "correct the name"}
	advice := object.union(references.fix(entry), words)
} else := {"hint": $"; did you mean {missing.nearest}?", "help": "correct the name"} if {
	missing.nearest
} else := {"hint": "", "help": "correct or remove the entry, or list a target made outside Git under externals"}
