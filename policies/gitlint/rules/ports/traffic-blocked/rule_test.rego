package gitlint.rules.ports["traffic-blocked_test"]

import data.gitlint.rules.ports["traffic-blocked"] as rule

test_explains_a_policy_that_opens_the_services_port if {
	some finding in _findings(true)

	finding.object == "policy"
	contains(finding.message, "80 is the Service's port")
}

test_otherwise_names_only_the_pods_port if {
	some finding in _findings(false)

	contains(finding.message, "port 8080")
	not contains(finding.message, "Service's")
}

_findings(opens_service_port) := found if {
	found := rule.findings with input as {
		"pods": [{"object": "web", "kind": "Deployment", "namespace": "a", "name": "web"}],
		"objects": {"route": {"kind": "Ingress", "namespace": "a", "name": "web"}},
		"internal": {"traffic": {"closed_ports": [{
			"pod": 0, "port": 8080, "service_port": 80, "opens_service_port": opens_service_port,
			"from": {"object": "route"}, "policy": {"object": "policy"},
		}]}},
	}
}
