package gitlint.rules.live["live-resources-reverted_test"]

import data.gitlint.rules.live["live-resources-reverted"] as rule

_git := {"limits": {"memory": _mebibytes(256), "cpu": _mebibytes(256)}, "requests": {"memory": _mebibytes(128)}}

_absent := {"managers": [], "owned_by_flux": false, "fate": "kept", "when": ""}

_plain := {
	"container": 0, "name": "memory", "interval": "10m",
	"limits": _absent, "requests": _absent, "request_meets_apply": false,
}

test_memory_limit_that_a_person_raised if {
	some finding in _findings(_git, {"limits": _field(1024, "kubectl-set")})

	finding.severity == "error"
	contains(finding.message, "1024Mi memory limit in the cluster, set by kubectl-set")
	endswith(finding.message, "Flux will put back 256Mi at the next interval (within 10m)")
	finding.fix.set == [{"path": ["c", "resources", "limits", "memory"], "value": "1024Mi"}]
}

test_says_when_it_is_the_next_upgrade if {
	some finding in _findings(_git, {"limits": object.union(_field(1024, "kubectl-edit"), {"when": "upgrade"})})

	endswith(finding.message, "at the next upgrade of the release")
}

test_client_side_manager_is_a_person if {
	_severities(_git, {"limits": _field(1024, "flux-client-side-apply")}) == {"error"}
}

test_unknown_origin_is_an_assumption if {
	some finding in _findings(_git, {"limits": object.union(_field(1024, ""), {"managers": []})})

	[assumption.kind | some assumption in finding.assumes] == ["outside"]
}

test_only_warns_of_the_rest if {
	_severities(_git, {"limits": _field(1024, "rightsizer")}) == {"warning"}
	_severities(_git, {"name": "cpu", "limits": _field(1024, "kubectl-set")}) == {"warning"}
	_severities(_git, {"requests": _field(200, "kubectl-set")}) == {"warning"}

	removed := object.union(_field(1024, "kubectl-set"), {"fate": "removed"})
	_severities({"limits": {}, "requests": {}}, {"limits": removed}) == {"warning"}
}

test_a_limit_of_zero_in_git_is_none if {
	unlimited := {"limits": {"memory": _mebibytes(0)}, "requests": {}}

	_severities(unlimited, {"limits": _field(1024, "kubectl-set")}) == {"warning"}
}

test_kept_request_above_the_limit_fails_the_apply if {
	kept := object.union(_field(512, "rightsizer"), {"fate": "kept"})
	some finding in _findings(_git, {"limits": _field(1024, "rightsizer"), "requests": kept, "request_meets_apply": true})

	contains(finding.message, "512Mi memory request that rightsizer set")
	contains(finding.message, "apply fails")
	finding.fix.set[0].value == "1024Mi"
}

test_fix_leaves_no_request_above_its_limit if {
	some finding in _findings(_git, {"limits": _field(1024, "kubectl-set"), "requests": _field(512, "kubectl-set")})
	finding.path[2] == "requests"

	[setting.value | some setting in finding.fix.set] == ["512Mi", "1024Mi"]
}

test_silent_unless_higher if {
	_findings(_git, {"limits": _field(256, "kubectl-patch")}) == set()
	_findings(_git, {"limits": _field(255, "kubectl-patch")}) == set()
}

test_silent_on_what_flux_wrote if {
	_findings(_git, {"limits": object.union(_field(1024, "kustomize-controller"), {"owned_by_flux": true})}) == set()
}

test_silent_on_what_flux_leaves_alone if {
	_findings(_git, {"limits": object.union(_field(1024, "kubectl-set"), {"fate": "kept"})}) == set()
}

_mebibytes(size) := {"value": size, "text": $"{size}Mi", "from": "manifest"}

_field(size, manager) := {
	"amount": _mebibytes(size), "managers": [manager], "owned_by_flux": false,
	"fate": "replaced", "when": "interval",
}

_severities(container, live) := {finding.severity | some finding in _findings(container, live)}

_completed(live) := object.union(_plain, live)

_findings(container, live) := found if {
	found := rule.findings with input as {
		"containers": [object.union({"object": "web", "name": "app", "path": ["c"]}, container)],
		"internal": {"snapshot": {"resources": [_completed(live)]}},
		"options": {"live-resources-reverted": {"people": ["kubectl", "flux-client-side-apply"]}},
	}
}
