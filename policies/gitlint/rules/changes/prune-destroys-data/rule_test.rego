package gitlint.rules.changes["prune-destroys-data_test"]

import data.gitlint.rules.changes["prune-destroys-data"] as rule

_apps := {"key": "apps", "kind": "Kustomization", "namespace": "flux-system", "name": "apps"}

_shop := {"key": "shop", "kind": "HelmRelease", "namespace": "team", "name": "shop"}

_plain := {
	"object": "claim", "kind": "PersistentVolumeClaim", "namespace": "team", "name": "orders", "at": {},
	"owner": _apps, "trigger": _apps, "cause": "pruned", "shared": false, "postponed": false, "deletes_claims": false,
	"assumed": false,
}

test_claim_blocks if _severities({}) == {"error"}

test_retained_volume_only_warns if _severities({"volumes": "retained"}) == {"warning"}

test_set_that_deletes_its_claims if _severities({"kind": "StatefulSet", "deletes_claims": true}) == {"error"}

test_new_identity_names_the_guard_of_helm if {
	some finding in _findings({"cause": "reinstalled", "identity": "release name", "owner": _shop, "trigger": _shop})

	startswith(finding.message, "a new release name uninstalls HelmRelease team/shop, so Flux deletes ")
	contains(finding.help, "helm.sh/resource-policy: keep")
}

test_move_to_another_owner_is_a_race if {
	some finding in _findings({"cause": "owner-pruned", "new_owner": object.union(_apps, {"key": "new", "name": "new"})})

	finding.severity == "error"
	endswith(finding.message, "unless Kustomization flux-system/new happens to apply it first")
}

test_root_that_prunes_itself if _severities({"object": "apps", "kind": "Kustomization"}) == {"error"}

test_other_kustomization_holds_no_data if _severities({"object": "more", "kind": "Kustomization"}) == set()

test_doubt_is_an_assumption if {
	_assumed({}) == set()
	_assumed({"postponed": true}) == {"outside"}
	_assumed({"shared": true}) == {"outside"}
	_assumed({"assumed": true}) == {"cluster"}
}

test_silent_on_what_holds_no_data if {
	_findings({"kind": "Deployment"}) == set()
	_findings({"kind": "StatefulSet"}) == set()
}

_severities(deletion) := {finding.severity | some finding in _findings(deletion)}

_assumed(deletion) := {assumption.kind | some finding in _findings(deletion); some assumption in finding.assumes}

_completed(deletion) := object.union(_plain, deletion)

_findings(deletion) := found if {
	found := rule.findings with input as {
		"internal": {"changes": {"deletions": [_completed(deletion)]}},
		"options": {"prune-destroys-data": {"kinds": ["PersistentVolumeClaim", "Namespace", "CustomResourceDefinition"]}},
	}
}
