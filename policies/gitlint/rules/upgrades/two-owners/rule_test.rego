package gitlint.rules.upgrades["two-owners_test"]

import data.gitlint.rules.upgrades["two-owners"] as rule

test_different_copies_are_an_error if {
	some finding in _findings(false, [_differs])

	finding.severity == "error"
	finding.path == ["spec", "replicas"]
	contains(finding.message, "both Kustomization ns/first and Kustomization ns/second, which disagree on spec.replicas")
}

test_equal_copies_warn if [f.severity | some f in _findings(false, [{}])] == ["warning"]

test_hooks_and_replaced_crds_warn if {
	[f.severity | some f in _findings(false, [object.union(_differs, {"writes": "at-times"})])] == ["warning"]
}

test_one_finding_names_the_copy_that_differs if {
	[finding] := [f | some f in _findings(false, [{"owner": {"name": "equal"}}, _differs])]

	contains(finding.message, "Kustomization ns/second and 1 more")
}

test_silent_where_a_copy_is_not_written_again if {
	every writes in ["once", "never"] {
		_findings(false, [object.union(_differs, {"writes": writes})]) == set()
	}
}

test_silent_on_the_objects_of_a_shared_release if {
	found := _findings_with({"first": _release("a", {}), "second": _release("a", {})}, false, [{}])

	found == set()
}

test_merge_only_helps_between_controllers if {
	_findings(false, [{"writes": "merged", "owner": {"kind": "HelmRelease"}}]) == set()
	count(_findings(false, [{"writes": "merged"}])) == 1
}

test_flux_may_adopt_itself if {
	_findings(true, [{}]) == set()
	_findings(true, [object.union(_differs, {"owner": {"kind": "HelmRelease"}})]) == set()
	count(_findings(true, [_differs])) == 1
}

test_blames_the_release_that_borrows_the_name if {
	owners := {"canary": _release("canary", {"releaseName": "shop"}), "shop": _release("shop", {})}
	found := rule.findings with input as {"owners": owners}

	[[f.object, f.path] | some f in found] == [["canary", ["spec", "releaseName"]]]
}

_release(name, spec) := {
	"kind": "HelmRelease", "namespace": "ns", "name": name, "manifest": {"spec": spec},
	"release": {"name": "shop", "storage_namespace": "ns"},
}

_differs := {"differs": ["spec", "replicas"], "field": "spec.replicas"}

_copy(name) := {
	"object": "web", "writes": "always",
	"owner": {"key": name, "kind": "Kustomization", "namespace": "ns", "name": name},
}

_findings(flux_component, changes) := _findings_with({}, flux_component, changes)

_findings_with(owners, flux_component, changes) := found if {
	rivals := [object.union(_copy("second"), change) | some change in changes]

	shared := {"first": _copy("first"), "rivals": rivals, "flux_component": flux_component}

	found := rule.findings with input as {
		"owners": owners,
		"objects": {"web": {"kind": "Deployment", "namespace": "ns", "name": "web"}},
		"internal": {"owners": {"shared": [shared]}},
	}
}
