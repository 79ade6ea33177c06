package gitlint.rules.run["render-failed_test"]

import data.gitlint.rules.run["render-failed"] as rule

test_missing_source_needs_a_sign if {
	_helps({"missing_source": _source}, true) == set()
	_helps({"missing_source": object.union(_source, {"similar": "fleet"})}, true) == {"did you mean fleet?"}
}

test_source_that_left_git_may_be_unrendered if {
	left := {"missing_source": object.union(_source, {"was_in_git": true})}

	count(_helps(left, true)) == 1
	_helps(left, false) == set()
}

test_instance_may_follow_another_repository if {
	instance := {"subject": _subject, "missing_folder": "prd", "cluster_folder": "prod", "follows_repository": false}

	_helps({"instance": instance}, true) == set()
	_helps({"instance": object.union(instance, {"follows_repository": true})}, true) == {"did you mean prod?"}
}

_subject := {"key": "root", "kind": "Kustomization", "namespace": "flux-system", "name": "flux-system"}

_source := {"subject": _subject, "wanted": "flet", "was_in_git": false}

_helps(root, complete) := {finding.help | some finding in found} if {
	found := rule.findings with input as {"cluster": {"complete": complete}, "internal": {"root": root}}
}
