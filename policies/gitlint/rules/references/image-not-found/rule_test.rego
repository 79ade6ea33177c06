package gitlint.rules.references["image-not-found_test"]

import data.gitlint.rules.references["image-not-found"] as rule

test_blames_only_an_image_that_the_registry_denies if {
	pull := {"object": "Pod/a/a", "name": "a"}
	cluster := {"internal": {"images": {"missing": [
		object.union(pull, {"image": "r.test/private:1", "path": ["spec", "containers", 0, "image"], "judged": false}),
		object.union(pull, {"image": "r.test/gone:1", "path": ["spec", "containers", 1, "image"], "judged": true}),
	]}}}

	findings := rule.findings with input as cluster
	[finding.path | some finding in findings] == [["spec", "containers", 1, "image"]]
	rule.unjudged == {["Pod/a/a", "r.test/private:1"]} with input as cluster
}
