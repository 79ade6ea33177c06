package gitlint.rules.ports["webhook-service-mismatch_test"]

import data.gitlint.rules.ports["webhook-service-mismatch"] as rule

_serving := {"port": 8443, "role": "serving", "source": "flag", "path": ["args", 0]}

_pod := {"pod": 0, "port": 9443, "uncertain": false, "listeners": [_serving]}

test_port_is_not_on_the_service if {
	some finding in _findings({"service_ports": [8443]})

	finding.message == "the API server calls port 443 of Service team/admit, which has only 8443"
	finding.fix.set == [{"path": ["service", "port"], "value": 8443}]
}

test_no_fix_among_several_ports if {
	some finding in _findings({"service_ports": [80, 8443]})

	not finding.fix
}

test_target_is_no_listener if {
	some finding in _findings(_behind([_pod]))

	finding.assumes == []
	endswith(finding.message, "to port 9443, but Deployment team/admit has only 8443")
	finding.fix.set == [{"path": ["targetPort"], "value": 8443}]
}

test_no_fix_towards_a_port_that_is_only_declared if {
	pod := object.union(_pod, {"listeners": [object.union(_serving, {"source": "declared"})]})
	some finding in _findings(_behind([pod]))

	not finding.fix
}

test_name_is_not_declared if {
	pod := {"pod": 0, "uncertain": false, "listeners": [object.union(_serving, {"role": "metrics"})]}
	some finding in _findings({"target": {"name": "https", "path": [], "pods": [pod]}})

	finding.assumes == []
	contains(finding.message, `a port named "https"`)
}

test_name_leads_to_a_port_that_is_only_declared if {
	some finding in _findings({"target": {"name": "https", "path": [], "pods": [_pod]}})

	contains(finding.message, `port "https" (9443)`)
}

test_warns_where_no_serving_port_shows[key] if {
	some key, value in {"role": "metrics", "source": "guess"}
	some finding in _findings(_behind([object.union(_pod, {"listeners": [object.union(_serving, {key: value})]})]))

	finding.assumes[0].kind == "outside"
	not finding.fix
}

test_silent_where_one_pod_listens if _findings(_behind([_pod, object.union(_pod, {"port": 8443})])) == set()

test_silent_on_pods_that_show_no_port if _findings(_behind([object.union(_pod, {"listeners": []})])) == set()

test_silent_on_unreadable_ports if _findings(_behind([object.union(_pod, {"uncertain": true})])) == set()

test_silent_without_rendered_pods if _findings({}) == set()

_behind(pods) := {"target": {"port": 9443, "path": ["targetPort"], "pods": pods}}

_findings(changes) := found if {
	usual := {"object": "webhook", "path": ["service"], "port": 443, "service": "service", "service_ports": [443]}
	targets := [object.union(target, {"service": "service"}) | target := changes.target]
	found := rule.findings with input as {
		"internal": {"listeners": {"routes": [object.union(usual, changes)], "targets": targets}},
		"objects": {"service": {"kind": "Service", "namespace": "team", "name": "admit"}},
		"pods": [{"object": "server", "kind": "Deployment", "namespace": "team", "name": "admit"}],
	}
}
