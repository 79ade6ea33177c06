# METADATA
# title: A rollout needs the ports that the old pod holds
# description: The new pod must start before the old one stops, and both want one port of the node.
# entrypoint: true
# custom:
#   severity: error
#   needs: [listeners, workloads]
package gitlint.rules.ports["host-port-rollout-deadlock"]

findings contains finding if {
	some key, listeners in _held
	rollout := input.internal.workloads.rollouts[key]
	rollout.must_surge

	# The scheduler goes by the declared ports, so those come first.
	[undeclared, port] := min({[listener.declared == false, listener.port] | some listener in listeners})
	[outcome, assumed] := _outcome(input.objects[key].kind, undeclared)

	finding := {
		"object": key,
		"path": rollout.surge_path,
		"assumes": [{"kind": "outside", "text": text} | some text in assumed],
		"message": $"maxSurge starts a new pod before an old one stops, and both want the node's port {port}, so {outcome}",
		"help": "set maxSurge to 0 and maxUnavailable to 1",
	}
}

_held[input.containers[listener.container].object] contains listener if {
	some listener in input.internal.listeners.on_nodes
	listener.source != "guess"
}

_outcome("DaemonSet", false) := ["the new pod stays Pending and no update ever ends", []]

_outcome("DaemonSet", true) := [
	"the new pod crashes unless the program can share the port",
	["the program does not set SO_REUSEPORT; if it does, waive this under `ignore`"],
]

_outcome("Deployment", _) := [
	"an update ends only if there is a node without such a pod",
	["the cluster has no node to spare; if it always has, waive this under `ignore`"],
]
