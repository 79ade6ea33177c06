package gitlint.rules.run["render-failed_test"]

import data.gitlint.rules.run["render-failed"] as rule

test_missing_source_names_what_was_meant if {
	_helps({"missing_source": object.union(_source, {"similar": "fleet"})}) == {"did you mean fleet?"}
	_helps({"missing_source": object.union(_source, {"former": "old"})}) == {"did you mean old?"}
}

test_source_that_left_git if {
	some help in _helps({"missing_source": object.union(_source, {"was_in_git": true})})
	startswith(help, "declare the source again")
}

test_instance_may_follow_another_repository if {
	instance := {"subject": _subject, "missing_folder": "prd", "cluster_folder": "prod", "follows_repository": false}

	_helps({"instance": instance}) == set()
	_helps({"instance": object.union(instance, {"follows_repository": true})}) == {"did you mean prod?"}
}

_subject := {"key": "root", "kind": "Kustomization", "namespace": "flux-system", "name": "flux-system"}

_source := {"subject": _subject, "wanted": "flet", "was_in_git": false}

_helps(root) := {finding.help | some finding in found} if {
	found := rule.findings with input as {"internal": {"root": root}}
}
