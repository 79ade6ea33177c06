# METADATA
# title: A hook's memory limit is too small for what it runs
# description: A hook that is OOM-killed fails the Helm action, often on every upgrade after a good install.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   options: {minimum: 32Mi}
#   types: {minimum: hook-memory}
#   needs: [workloads]
package gitlint.rules.hooks["hook-undersized"]

import data.gitlint.lib

findings contains finding if {
	some hook in input.internal.workloads.programs
	risk := _risk(hook, hook.limit.value / lib.mebibyte, _schema, input.internal.workloads.least_memory)
	container := input.containers[hook.container]
	called := $`{_holder(container.hooks)} container "{container.name}"`
	limit := lib.amount_text(hook.limit)
	events := [event | some event in hook.runs; not endswith(event, "-rollback")]

	finding := {
		"object": container.object,
		"path": hook.limit_path,
		"severity": _severity(risk, events),
		"assumes": lib.on_uninstall(events),
		"message": $"{called} {risk.does} a memory limit of {limit}; {risk.why}",
		"help": $"raise the limit to {risk.size}",
		"related": [object.union(at, {"label": "the default"}) | at := hook.limit.default_at],
		"fix": {"set": [{"path": hook.limit_path, "value": risk.size}]},
	}
}

_holder(hooks) := "hook" if {
	hooks != []
} else := "Job"

# In MiB: 1.5 times what kubectl was measured to need for the schema of this many CRDs.
_schema_size := 1.5 * (70 + (0.55 * input.cluster.crds))

default _schema := {"mib": 512, "note": ""}

_schema := {"mib": _schema_size, "note": $" ({input.cluster.crds} CRDs call for {ceil(_schema_size)}Mi)"} if {
	_schema_size > 512
}

_risk(hook, mib, schema, minimum) := {"fatal": true, "does": $"runs {command} with", "why": why, "size": size} if {
	mib < schema.mib
	[command, reason] := _heavy(hook)
	why := $"{reason}{schema.note}"
	size := $"{ceil(schema.mib / 1024)}Gi"
} else := {"fatal": mib <= 128, "does": $"runs {command} with", "why": why, "size": "512Mi"} if {
	mib < 512
	command := hook.calls["schemaless-apply"]
	why := "an apply has been OOM-killed at 128Mi and at 256Mi, even on the server side"
} else := {"fatal": mib <= 64, "does": $"runs {command} with", "why": why, "size": "256Mi"} if {
	mib <= 128
	command := hook.calls["other-kubectl"]
	why := "kubectl takes about 60 MiB before it reads any object, so the hook can be OOM-killed"
} else := {"fatal": false, "does": "has", "why": why, "size": minimum.text} if {
	hook.limit.value < minimum.value
	why := $"under {minimum.text}, even a small program can be OOM-killed as it starts"
}

_heavy(hook) := [command, $"kubectl 1.{hook.kubectl_minor} {why}"] if {
	hook.kubectl_minor <= 28
	command := object.get(hook.calls, "client-side-apply", object.get(hook.calls, "schemaless-apply", ""))
	command != ""
	why := "loads the cluster's whole schema for any apply, and is OOM-killed as that grows"
} else := [[hook.calls[work], why] | some [work, why] in _heavy_work; hook.calls[work]][0]

_heavy_work := [
	["client-side-apply", "an install passes, but an upgrade loads the cluster's whole schema and is OOM-killed"],
	["list-crds", "it holds every CRD in memory, and is OOM-killed as their number grows"],
	["helm", "it loads the cluster's whole schema, and is OOM-killed as that grows"],
	["unreadable-kubectl", "its arguments cannot be read, and an apply among them is OOM-killed on upgrade"],
	["unreadable-script", "its script cannot be read, and an apply in it is OOM-killed on upgrade"],
]

# A rollback follows an upgrade that has failed already, so its hook does less harm.
_severity(risk, events) := "error" if {
	risk.fatal
	events != []
} else := "warning"
