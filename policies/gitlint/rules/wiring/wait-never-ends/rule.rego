# METADATA
# title: Flux waits for something that cannot happen
# description: A claim binds only once a pod uses it and none does, or a health check can find no object.
# entrypoint: true
# custom:
#   severity: error
#   needs: [workloads]
package gitlint.rules.wiring["wait-never-ends"]

import data.gitlint.lib

findings contains finding if {
	some claim in input.internal.workloads.claims
	starts := _idle(claim)
	not claim.other_users

	owner := input.objects[claim.object].owner
	binds := $"StorageClass {input.objects[claim.late_class].name} binds the claim only once a pod uses it"

	finding := {
		"object": claim.object,
		"path": ["spec", "storageClassName"],
		"message": $"{binds}, and {_why(starts)}, so {lib.named(owner)} waits for it until it times out",
		"help": $"use a class that binds at once, or {_switches[owner.kind]}",
		"related": [{"object": claim.late_class, "path": ["volumeBindingMode"], "label": "the class"}],
		"assumes": lib.assuming("never" in starts, "new-cluster", "no pod has used the claim before"),
	}
}

findings contains finding if {
	some check in input.internal.workloads.blind_checks
	[outcome, help] := _lacking[check.lacks]

	finding := {
		"object": check.owner,
		"path": array.concat(check.path, ["name"]),
		"key": $"{check.kind} {check.name}",
		"message": $"the health check of {check.kind} {check.name} has no {check.lacks}, so {outcome} and is never ready",
		"help": help,
	}
}

findings contains finding if {
	some entry in input.internal.workloads.awaited_groups

	finding := object.union(entry, {
		"key": entry.text,
		"message": $"{entry.text} is an API group and no CRD's name, so the ResourceSet waits for it for ever",
		"help": $"put the kind's plural in front, as in PLURAL.{entry.text}",
	})
}

unjudged contains [claim.object] if {
	some claim in input.internal.workloads.claims
	_idle(claim)
	claim.other_users
}

# When the pods of an awaited claim start, unless one does so in time.
_idle(claim) := starts if {
	claim.awaited
	starts := {mount.starts | some mount in claim.mounts}
	not "now" in starts
}

_why(starts) := "its pod starts only after that wait" if {
	"afterwards" in starts
} else := "only a CronJob mounts it" if {
	starts == {"on-schedule"}
} else := "no running pod mounts it"

_switches := {
	"HelmRelease": "set disableWait under install and upgrade",
	"Kustomization": "apply the claim together with a running pod, or without a wait for it",
	"ResourceSet": "switch wait off",
}

_lacking := {
	"namespace": ["Flux fails the check", "add the namespace; neither the Kustomization's nor targetNamespace counts"],
	"apiVersion": ["Flux looks for that kind in apps/v1", "add the apiVersion"],
}
