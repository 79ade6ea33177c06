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
# description: How bad it is. Undefined where there is nothing to say.
severity(broken) := "warning" if {
	_has_evidence(broken)
	broken.need == "wanted"
} else := "warning" if {
	broken.lacks == "subPath"
	not broken.near
} else := "warning" if {
	broken.near.how == "family"
	not broken.removed
} else := "error" if {
	_has_evidence(broken)
} else := "info" if {
	broken.need != "usual"
	broken.supplied
	not broken.added
} else := "warning" if {
	broken.need != "usual"
}

_has_evidence(broken) if broken.lacks != "object"

_has_evidence(broken) if broken.removed

_has_evidence(broken) if broken.near

# METADATA
# description: The finding for a reference; outcome says what will happen.
finding(broken, outcome) := found if {
	not is_unjudged(broken)

	found := object.union(fix(broken), {
		"object": broken.object,
		"path": broken.path,
		"text": broken.text,
		"key": concat(" ", [broken.lacks, lib.named(broken.target), broken.part]),
		"severity": severity(broken),
		"message": $"{_problem(broken)}{outcome}{hint(broken)}",
		"help": _help(broken),
		"related": broken.related,
	})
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
} else := $"; it has {_some(broken.has)}" if {
	broken.lacks in {"key", "subPath", "port", "listener", "hostname"}
} else := ""

_some(words) := lib.listed(words) if count(words) <= 6

_some(words) := $"{concat(", ", array.slice(words, 0, 5))} and {count(words) - 5} more" if count(words) > 6

_problem(broken) := $"the change removes {lib.named(broken.target)}, and {broken.text} is its address" if {
	broken.role == "address"
} else := $"the change removes {lib.named(broken.target)}" if {
	broken.removed
} else := $"nothing in Git makes {lib.named(broken.target)}" if {
	not _has_evidence(broken)
} else := $"nothing that was rendered makes {lib.named(broken.target)}" if {
	broken.near.how == "family"
} else := $"{lib.named(broken.target)} does not exist" if {
	broken.lacks == "object"
} else := $"{lib.named(broken.target)} is not there {_moments[broken.part]}" if {
	broken.lacks == "phase"
} else := $"the allowedRoutes of {lib.named(broken.target)} do not admit this route" if {
	broken.lacks == "admission"
} else := $"no listener of {lib.named(broken.target)} takes one of the route's hostnames" if {
	broken.lacks == "hostname"
} else := $"no ReferenceGrant allows the reference to {lib.named(broken.target)}" if {
	broken.lacks == "grant"
} else := $"{lib.named(broken.target)} has no {replace(broken.lacks, "subPath", "key")} {broken.part}"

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
} else := $"name {broken.near.text}" if {
	broken.near.how != "family"
} else := "keep the object, or change this reference too" if {
	broken.removed
} else := _helps[broken.lacks]

_helps := {
	"object": "add it, or list a stand-in under the cluster's `externals` in .gitlint.yaml if it is made outside Git",
	"key": "correct the key, or add it",
	"subPath": "correct the subPath, or add the key",
	"port": "name a port of the Service",
	"phase": "make it an earlier hook of the same events, or an object that stays",
	"listener": "name one of the Gateway's listeners",
	"admission": "let a listener's allowedRoutes take the route's kind and namespace",
	"hostname": "correct the hostnames, or add a listener for them",
	"grant": "add a ReferenceGrant in the target's namespace",
}
