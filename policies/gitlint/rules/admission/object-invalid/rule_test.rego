package gitlint.rules.admission["object-invalid_test"]

import data.gitlint.rules.admission["object-invalid"] as rule

test_reports_the_refusals_that_have_no_class[name] if {
	some name, [fields, want] in {
		"refused": [{}, 1],
		"a class of its own": [{"class": "label"}, 0],
		"dropped": [{"dropped": true}, 0],
		"no apiVersion": [{"dropped": true, "path": ["apiVersion"]}, 1],
	}

	count(_findings(fields)) == want
}

test_a_hook_that_no_upgrade_runs[runs] if {
	some runs, kinds in {"pre-delete": ["uninstall"], "post-rollback": ["uninstall"], "pre-delete,pre-upgrade": []}
	some finding in _findings({}) with input.objects.web.hook.runs as split(runs, ",")

	[assumption.kind | some assumption in finding.assumes] == kinds
}

_findings(fields) := findings if {
	fault := {
		"object": "web", "path": ["spec", "type"], "field": "spec.type", "text": "", "kind": "invalid", "rule": "",
		"detail": "it is invalid", "class": "", "assumes": [],
	}
	findings := rule.findings with input.internal.admission.faults as [object.union(fault, fields)]
}

test_a_stray_character_beside_a_placeholder[host] if {
	some host, want in {`a.gitlint-unknown-domain"`: 1, "https://gitlint-unknown-host": 1, "*.gitlint-unknown-domain": 0}
	ingress := {"api_version": "networking.k8s.io/v1", "manifest": {"spec": {"rules": [{"host": host}]}}}

	count(rule.findings) == want with input as {"by_kind": {"Ingress": ["a"]}, "objects": {"a": ingress}}
}
