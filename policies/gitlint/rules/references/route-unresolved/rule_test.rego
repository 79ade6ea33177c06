package gitlint.rules.references["route-unresolved_test"]

import data.gitlint.rules.references["route-unresolved"] as rule

test_a_missing_port_blocks if {
	some finding in _findings({"lacks": "port", "part": "81", "has": ["80"]})

	finding.severity == "error"
	finding.message == "Service ns/web has no port 81, so requests to this backend fail; it has 80"
}

test_a_missing_service_says_what_it_assumes if {
	some finding in _findings({"assumes": [{"kind": "outside", "text": "a"}]})

	finding.assumes[0].kind == "outside"
	finding.message == "nothing in Git makes Service ns/web; as it is, requests to this backend fail"
}

test_silent_where_a_gap_may_hold_the_grant if _findings({"lacks": "grant", "unknown": true}) == set()

test_silent_on_what_is_no_route if _findings({"role": "pod"}) == set()

_findings(change) := found if {
	broken := {
		"object": "web", "path": ["name"], "text": "", "role": "backend", "need": "", "lacks": "object", "part": "",
		"target": {"kind": "Service", "namespace": "ns", "name": "web"}, "has": [], "related": [],
		"unknown": false, "supplied": false, "added": false, "removed": false, "assumes": [], "sign": "",
	}

	found := rule.findings with input.internal.references.broken as [object.union(broken, change)]
}
