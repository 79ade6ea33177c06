# METADATA
# title: A probe asks a port that is not there
# description: The probe names a port that the container lacks, or stays on a port that the server has left.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [listeners]
package gitlint.rules.ports["probe-port-mismatch"]

import data.gitlint.lib

findings contains finding if {
	some probe in input.internal.listeners.stray_probes
	name := probe.name
	container := input.containers[probe.container]
	lacks := $`container "{container.name}" has no port named "{name}"`

	finding := {
		"object": container.object,
		"path": probe.path,
		"message": $`{lacks}, so {_unresolved[probe.field]}{_hint(probe)}`,
		"help": _choices(probe.names),
		"fix": _fix("suggest", probe.path, object.get(probe, "nearest", null)),
	}
}

findings contains finding if {
	some probe in input.internal.listeners.stray_probes
	move := probe.move
	container := input.containers[probe.container]
	asks := $`the {probe.field} of container "{container.name}" asks port {move.from}`

	finding := {
		"object": container.object,
		"path": probe.path,
		"key": probe.field,
		"message": $"{asks}, but {move.setting} {_moves(move)}, so {_refused[probe.field]}",
		"help": "move the probe with the listener",
		"related": [{"path": move.path, "label": "moves the listener"}],
		"fix": _fix("set", probe.path, object.get(move, "to", null)),
	}
}

# The kubelet drops the result of a probe that it cannot run, which leaves the initial state.
_unresolved := {
	"livenessProbe": "its livenessProbe never runs, and a hung container is never restarted",
	"readinessProbe": "its readinessProbe never runs, and the pod never turns ready",
	"startupProbe": "its startupProbe never runs, and the pod never turns ready",
}

_refused := {
	"livenessProbe": "the kubelet restarts the container for ever",
	"readinessProbe": "the pod never turns ready",
	"startupProbe": "the kubelet restarts the container for ever",
}

_hint(probe) := $"; did you mean {probe.nearest}?" if {
	probe.nearest
} else := ""

_choices(names) := $"use the port's number, or a name of this container: {lib.listed(names)}" if {
	names != []
} else := "use the port's number, or give one of this container's ports that name"

_moves(move) := $"moves the {move.role} listener to {move.to}" if {
	move.to
} else := $"switches the {move.role} listener off"

_fix(how, path, value) := {how: [{"path": path, "value": value}]} if {
	value != null
} else := null
