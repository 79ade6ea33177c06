# METADATA
# title: Traffic cannot arrive
# description: A network policy drops a route's or a hook's connections, or a pod cannot resolve a Service's name.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [traffic]
package gitlint.rules.ports["traffic-blocked"]

import data.gitlint.lib

findings contains finding if {
	some closed in input.internal.traffic.closed_ports
	pod := input.pods[closed.pod]
	sends := $"{lib.named(input.objects[closed.from.object])} sends to port {closed.port} of {lib.named(pod)}"

	finding := object.union(closed.policy, {
		"key": $"{pod.object} {closed.port}",
		"message": $"{sends}, which no policy opens, so the connections are dropped{_hint(closed)}",
		"help": $"open port {closed.port} in an ingress rule for these pods",
		"related": [object.union(closed.from, {"label": "sends there"})],
		"assumes": _enforced,
	})
}

findings contains finding if {
	some hook in input.internal.traffic.cut_off_hooks
	pod := input.pods[hook.pod]
	policy := lib.named(input.objects[hook.policy.object])

	finding := {
		"object": pod.object,
		"path": pod.path,
		"key": "egress",
		"message": $"the hook runs {hook.command}, and {policy} leaves it no way to the API server, so it fails",
		"help": "let the hook's pods out to the API server, in a policy that exists before the hook runs",
		"related": [object.union(hook.policy, {"label": "isolates the pod"})],
		"assumes": lib.assumes([_enforced, lib.on_uninstall(pod.hooks)]),
	}
}

findings contains finding if {
	some lookup in input.internal.traffic.node_lookups
	pod := input.pods[lookup.pod]
	asks := "on the host network and without dnsPolicy: ClusterFirstWithHostNet, the pod asks the node's resolver"

	finding := {
		"object": pod.object,
		"path": array.concat(pod.path, ["hostNetwork"]),
		"key": "dns",
		"message": $"{asks}, which does not know Service {lookup.service}",
		"help": "set dnsPolicy to ClusterFirstWithHostNet",
		"related": [{"path": lookup.path, "label": "names the Service"}],
		"assumes": lib.assuming(true, "outside", "the nodes do not forward to the cluster's DNS"),
	}
}

_hint(closed) := $"; {closed.service_port} is the Service's port, and policies see the pod's" if {
	closed.opens_service_port
} else := ""

_enforced := lib.assuming(true, "outside", "the network plugin enforces policies, and none outside Git opens the port")
