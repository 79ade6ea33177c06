# METADATA
# title: A webhook's Service does not lead to its server
# description: The API server's calls to the webhook or aggregated API reach no listener.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   needs: [listeners]
package gitlint.rules.ports["webhook-service-mismatch"]

import data.gitlint.lib

findings contains object.union(finding, _fix(path, route.service_ports)) if {
	some route in input.internal.listeners.routes
	not route.port in route.service_ports

	path := array.concat(route.path, ["port"])
	service := lib.named(input.objects[route.service])

	finding := {
		"object": route.object,
		"path": path,
		"message": $"the API server calls port {route.port} of {service}, which has {_ports(route.service_ports)}",
		"help": $"call a port that the Service has, or give it port {route.port}; until then every call fails",
		"related": [{"object": route.service, "path": ["spec", "ports"], "label": "the Service's ports"}],
	}
}

findings contains object.union(finding, _fix(target.path, serving & opened)) if {
	some target in input.internal.listeners.targets

	every pod in target.pods {
		not pod.uncertain
		pod.listeners != []
		not object.get(pod, "port", 0) in {listener.port | some listener in pod.listeners}
	}

	behind := target.pods[0]
	not [behind.pod, object.get(behind, "port", 0)] in _never_moved

	serving := {listener.port | some listener in behind.listeners; listener.role == "serving"; listener.source != "guess"}

	# A containerPort may be stale, and the Service right: only a port that is known to be open is offered.
	opened := {listener.port | some listener in behind.listeners; listener.source in {"flag", "env", "default"}}
	shown := _ports({listener.port | some listener in behind.listeners})
	workload := input.pods[behind.pod]

	finding := {
		"object": target.service,
		"path": target.path,
		"assumes": _assumes(behind, serving),
		"message": $"the Service sends the API server's calls to {_aim(target)}, but {lib.named(workload)} has {shown}",
		"help": "make targetPort the port on which the server listens; until then every call fails",
		"related": [{"object": workload.object, "path": behind.listeners[0].path, "label": "a listener"}],
	}
}

# The Service follows a containerPort to which nothing moves the listener. webhook-port-unset reports that.
_never_moved contains [input.containers[listener.container].pod, listener.intended] if {
	some listener in input.internal.listeners.on_nodes
	listener.source == "default"
	listener.role == "serving"
	not listener.node_agent
	not listener.uncommon
}

_ports(ports) := "no TCP port" if {
	count(ports) == 0
} else := $"only {lib.listed([$"{port}" | some port in ports])}"

_aim(target) := $"port {target.port}" if {
	not target.name
} else := $`port "{target.name}" ({target.pods[0].port})` if {
	target.pods[0].port
} else := $`a port named "{target.name}"`

# A pod that shows only its metrics or health port may well serve on a built-in one.
_assumes(pod, serving) := [{"kind": "outside", "text": text}] if {
	pod.port
	count(serving) == 0
	text := "the program has no built-in listener on that port; if it has, declare it as a containerPort"
} else := []

_fix(path, ports) := {"fix": {"set": [{"path": path, "value": max(ports)}]}} if {
	count(ports) == 1
} else := {}
