# METADATA
# title: Two listeners want one port of the node
# description: The one that starts second crashes, or its pod is never scheduled.
# entrypoint: true
# custom:
#   severity: error
#   options: {nodePorts: []}
#   types: {nodePorts: node-ports}
#   needs: [listeners]
package gitlint.rules.ports["host-port-conflict"]

import data.gitlint.lib

findings contains finding if {
	some listener in input.internal.listeners.on_nodes

	# A certain clash comes first, and the rivals are in order of weight.
	[_, index] := min({[_assumes(listener, i) != [], i] | some i in listener.rivals; _may_meet(listener, _listener(i))})
	rival := _listener(index)
	container := input.containers[listener.container]
	port := $"{listener.protocol} port {listener.port}{object.get(_origins, listener.source, "")}"

	finding := {
		"object": container.object,
		"path": listener.path,
		"key": $"{listener.port}/{listener.protocol}",
		"assumes": _assumes(listener, index),
		"message": $`container "{container.name}" wants the node's {port}, {_clash(listener, rival)}`,
		"help": "move one of the two to a port that is free on the nodes",
		"related": [{"object": key, "path": rival.path, "label": "the other listener"} | key := _pod(rival).object],
	}
}

_origins := {"default": " by default", "guess": " (if it keeps controller-runtime's default)"}

_listener(index) := input.internal.listeners.on_nodes[index]

_pod(listener) := input.pods[input.containers[listener.container].pod]

_assumes(listener, index) := lib.assumes([
	lib.assuming(
		"guess" in {listener.source, _listener(index).source}, "outside",
		"the program keeps controller-runtime's default ports; webhook-port-unset's option `servers` gives its own",
	),
	lib.assuming(
		index in object.get(listener, "maybe_apart", []), "outside",
		"no taint of the nodes keeps the two pods apart; a nodeSelector on both settles it",
	),
	_on_one_node(listener, _listener(index)),
])

_on_one_node(listener, rival) := [] if {
	_always_meet(listener, rival)
} else := [{"kind": "outside", "text": "both pods land on one node; declaring the port in both keeps them apart"}]

# Where both declare the port and either can go to another node, the scheduler parts them.
_may_meet(listener, rival) if _always_meet(listener, rival)

_may_meet(listener, rival) if false in {listener.declared, rival.declared}

_always_meet(_, rival) if rival.source == "node"

_always_meet(listener, rival) if _same_pod(listener, rival)

_always_meet(listener, rival) if "DaemonSet" in {_pod(listener).kind, _pod(rival).kind}

_same_pod(listener, rival) if input.containers[listener.container].pod == input.containers[rival.container].pod

_clash(listener, rival) := $"which {rival.server} holds on every node, so it cannot listen there" if {
	rival.source == "node"
} else := $`and so does container "{input.containers[rival.container].name}" of the same pod, so it cannot start` if {
	_same_pod(listener, rival)
} else := $"which {lib.named(_pod(rival))} claims too, so the later pod stays Pending" if {
	listener.declared
	rival.declared
} else := $"and so does {lib.named(_pod(rival))}, so on a node with both the later one crashes"
