# METADATA
# title: A webhook on the host network keeps a built-in port
# description: No rendered flag or variable moves the listener, so it takes a common port of the node.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   options: {servers: []}
#   types: {servers: servers}
#   needs: [listeners]
package gitlint.rules.ports["webhook-port-unset"]

import data.gitlint.lib

findings contains object.union(finding, _advice(listener)) if {
	some listener in input.internal.listeners.on_nodes
	binds := _binds[listener.source]
	not listener.node_agent

	container := input.containers[listener.container]
	what := $"the node's port {listener.port} for {listener.role}"

	finding := {
		"object": container.object,
		"path": container.path,
		"key": listener.role,
		"assumes": _assumes(listener),
		"message": $`container "{container.name}" {binds} {what}, {_cause(listener)}; it crashes where that port is taken`,
	}
}

_binds := {
	"default": "is on the host network and binds",
	"guess": "looks like controller-runtime on the host network, so it probably binds",
}

_assumes(listener) := [{"kind": "outside", "text": text}] if {
	listener.source == "guess"
	text := "the program keeps controller-runtime's default ports; this rule's option `servers` gives its own"
} else := [{"kind": "outside", "text": text}] if {
	listener.uncommon
	text := "something on the nodes takes this uncommon port; host-port-conflict's option `nodePorts` lists what does"
} else := []

_cause(listener) := $"not its containerPort {listener.intended}, {_unset(listener)}" if {
	listener.intended
} else := _unset(listener)

_unset(listener) := $"because {listener.setting} is not set" if {
	listener.setting != ""
} else := "because no flag or variable moves it"

# An unknown program may lack the usual flag, so only a known one gets a fix.
_advice(listener) := {"help": help, "fix": _fix(listener, port)} if {
	listener.source == "default"
	startswith(listener.setting, "-")
	port := object.get(listener, "intended", 20000 + (listener.port % 10000))
	help := $"pass {listener.setting} with a port that is free on the nodes{_followers(listener)}"
} else := {"help": "move the listener with the program's own flag or variable; a containerPort sets nothing"}

_followers(listener) := $", and move {lib.listed(names)} with it" if {
	names := listener.built_in.users
	names != []
} else := ""

# A chart's value for the flag moves the containerPort and the Service too, but seldom the probes.
# In a manifest, all that has the number moves at once, or nothing does.
_fix(listener, port) := {"flag": listener.setting, "flag_value": $"{_colon(listener.setting)}{port}"} if {
	_flag_is_enough(listener)
} else := {"literal": true, "set": array.concat([argument], followers)} if {
	not _in_chart(listener)
	built_in := listener.built_in
	not built_in.targeted
	argument := {"path": built_in.next_argument, "value": $"{listener.setting}={_colon(listener.setting)}{port}"}
	followers := [{"path": path, "value": port} | some path in built_in.fields]
} else := null

_flag_is_enough(listener) if _followers(listener) == ""

_flag_is_enough(listener) if {
	_in_chart(listener)
	not listener.probed
}

_in_chart(listener) if input.objects[input.containers[listener.container].object].template

_colon(flag) := "" if endswith(lower(flag), "port")

_colon(flag) := ":" if not endswith(lower(flag), "port")
