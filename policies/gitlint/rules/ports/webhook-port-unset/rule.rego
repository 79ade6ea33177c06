# METADATA
# title: A webhook on the host network keeps a built-in port
# description: No rendered flag or variable moves the listener, so it takes a common port of the node.
# entrypoint: true
# custom:
#   severity: error
#   fixable: true
#   options: {servers: []}
#   types: {servers: servers}
#   needs: [host_listeners]
package gitlint.rules.ports["webhook-port-unset"]

findings contains object.union(finding, _advice(listener)) if {
	some listener in input.host_listeners
	[severity, binds] := _verdicts[listener.source]
	not listener.node_agent

	container := input.containers[listener.container]
	what := $"the node's port {listener.port} for {listener.role}"

	finding := {
		"object": container.object,
		"path": container.path,
		"key": listener.role,
		"severity": severity,
		"message": $`container "{container.name}" {binds} {what}, {_cause(listener)}; it crashes where that port is taken`,
	}
}

_verdicts := {
	"default": ["error", "is on the host network and binds"],
	"guess": ["warning", "looks like controller-runtime on the host network, so it probably binds"],
}

_cause(listener) := $"not its containerPort {listener.intended}, {_unset(listener)}" if {
	listener.intended
} else := _unset(listener)

_unset(listener) := $"because {listener.setting} is not set" if {
	listener.setting != ""
} else := "because no flag or variable moves it"

# An unknown program may lack the usual flag, so only a known one gets a fix.
_advice(listener) := {
	"help": $"pass {listener.setting} with a port that is free on the nodes",
	"fix": {"flag": listener.setting, "flag_value": $"{_colon(listener.setting)}{port}"},
} if {
	listener.source == "default"
	startswith(listener.setting, "-")
	port := object.get(listener, "intended", 20000 + (listener.port % 10000))
} else := {"help": "move the listener with the program's own flag or variable; a containerPort sets nothing"}

_colon(flag) := "" if endswith(lower(flag), "port")

_colon(flag) := ":" if not endswith(lower(flag), "port")
