# METADATA
# title: Judging a reference that does not hold
# description: The rules about references weigh evidence and word their findings alike.
package gitlint.references

import data.gitlint.lib

# METADATA
# description: True for the references by which traffic finds its way.
is_route(broken) if broken.role in {"backend", "parent"}

# METADATA
# description: True where the reference may hold, and nothing shows a mistake.
# scope: document
is_unjudged(broken) if {
	broken.unknown
	broken.lacks != "object"
}

is_unjudged(broken) if {
	broken.unknown
	not _has_evidence(broken)
}

# METADATA
# description: How bad it is if the finding's assumptions hold. Undefined where there is nothing to say.
severity(broken) := _harm(broken) if {
	_has_evidence(broken)
} else := "info" if {
	broken.need != "usual"
	broken.supplied
	not broken.added
} else := _harm(broken) if {
	broken.need != "usual"
}

_harm(broken) := "warning" if {
	broken.need == "wanted"
} else := "warning" if {
	broken.lacks in {"subPath", "item"}
	not broken.near
} else := "error"

# METADATA
# description: What the findings that one step clears have in common. Empty where each needs a step of its own.
cause(broken) := trim_space($"{lib.named(broken.target)} {broken.part}") if {
	broken.lacks in {"object", "key", "port", "listener", "phase", "later", "controller", "automation"}
} else := ""

_has_evidence(broken) if broken.lacks != "object"

_has_evidence(broken) if broken.removed

_has_evidence(broken) if broken.near

_has_evidence(broken) if broken.sign != ""

# METADATA
# description: The finding for a reference; outcome says what will happen.
finding(broken, outcome) := found if {
	not is_unjudged(broken)

	found := object.union_n([fix(broken), object.filter(broken, {"at"}), {
		"object": broken.object,
		"path": broken.path,
		"text": broken.text,
		"key": concat(" ", [broken.lacks, lib.named(broken.target), broken.part]),
		"severity": severity(broken),
		"message": $"{_problem(broken)}{outcome}{hint(broken)}",
		"help": _help(broken),
		"related": broken.related,
		"assumes": broken.assumes,
		"cause": cause(broken),
	}])
}

# METADATA
# description: The suggestion for a near miss, to be merged into a finding.
fix(broken) := {"fix": {"suggest": broken.near.set}} if {
	broken.near.set != []
} else := {}

# METADATA
# description: The end of a message, which names the near miss.
hint(broken) := $"; its generator names it {broken.near.text}" if {
	broken.near.how == "hash"
} else := $"; that is the targetPort of its port {broken.near.text}" if {
	broken.near.how == "targetPort"
} else := $"; Git declares {broken.near.text}" if {
	broken.near.how == "family"
} else := $"; did you mean {broken.near.text}?" if {
	broken.near
} else := $"; {broken.sign}" if {
	broken.sign != ""
} else := $"; it has {_some(broken.has)}" if {
	broken.lacks in {"key", "subPath", "item", "port", "listener", "hostname"}
} else := ""

_some(words) := lib.listed(words) if count(words) <= 6

_some(words) := $"{concat(", ", array.slice(words, 0, 5))} and {count(words) - 5} more" if count(words) > 6

_problem(broken) := $"the change {_takes(broken)}, and {broken.text} is its address" if {
	broken.role == "address"
} else := $"the change {_takes(broken)}" if {
	broken.removed
} else := $"nothing that was rendered makes {lib.named(broken.target)}" if {
	broken.lacks == "object"
	broken.assumes != []
	broken.unknown
} else := $"nothing in Git makes {lib.named(broken.target)}" if {
	broken.lacks == "object"
	broken.assumes != []
} else := $"{lib.named(broken.target)} does not exist" if {
	broken.lacks == "object"
} else := $"{lib.named(broken.target)} is not there {_moments[broken.part]}" if {
	broken.lacks == "phase"
} else := $"the change removes the operator for {broken.part} from {lib.named(broken.target)}" if {
	broken.lacks == "controller"
} else := $"no ImageUpdateAutomation for this file is in the namespace of {lib.named(broken.target)}" if {
	broken.lacks == "automation"
} else := $"the volume of {lib.named(broken.target)} has no item with the path {broken.part}" if {
	broken.lacks == "item"
} else := $"the allowedListeners of {lib.named(broken.target)} do not admit this ListenerSet" if {
	broken.part == "allowedListeners"
} else := $"the allowedRoutes of {lib.named(broken.target)} do not admit this route" if {
	broken.lacks == "admission"
} else := $"no listener of {lib.named(broken.target)} takes one of the route's hostnames" if {
	broken.lacks == "hostname"
} else := $"no ReferenceGrant allows the reference to {lib.named(broken.target)}" if {
	broken.lacks == "grant"
} else := $"{lib.named(broken.target)} has no {replace(broken.lacks, "subPath", "key")} {broken.part}"

_takes(broken) := $"removes {lib.named(broken.target)}" if broken.assumes == []

_takes(broken) := $"takes {lib.named(broken.target)} out of Git" if broken.assumes != []

_moments := {
	"pre-install": "when the pre-install hooks run",
	"install": "after an install",
	"post-install": "when the post-install hooks run",
	"pre-upgrade": "when the pre-upgrade hooks run",
	"upgrade": "after an upgrade",
	"post-upgrade": "when the post-upgrade hooks run",
}

_help(broken) := "set disableNameSuffixHash on the generator, or add a nameReference under `configurations`" if {
	broken.near.how == "hash"
} else := $"name {broken.near.text}{_or_external(broken)}" if {
	broken.near.how != "family"
} else := "install the CRD in this cluster, or leave its resources out of it" if {
	broken.role == "definition"
} else := "keep the object, or change this reference too" if {
	broken.removed
} else := $"add it, or correct the name{_or_external(broken)}" if {
	broken.lacks == "object"
} else := "let the Gateway's allowedListeners take this namespace" if {
	broken.part == "allowedListeners"
} else := _helps[broken.lacks]

# The setting that lifts a block. An assumption names it already.
_or_external(broken) := $"; if {broken.target.name} is made outside Git, list it under `externals`" if {
	broken.lacks == "object"
	broken.assumes == []
	broken.need != "wanted"
} else := ""

_helps := {
	"item": "name the path of one of the volume's items",
	"controller": "remove the operator's resources first, while it can still clean up after them",
	"automation": "move the policy to the automation's namespace, and name that in the marker",
	"key": "correct the key, or add it",
	"subPath": "correct the subPath, or add the key",
	"port": "name a port of the Service",
	"phase": "make it an earlier hook of the same events, or an object that stays",
	"listener": "name one of the parent's listeners",
	"admission": "let a listener's allowedRoutes take the route's kind and namespace",
	"hostname": "correct the hostnames, or add a listener for them",
	"grant": "add a ReferenceGrant in the target's namespace",
}
