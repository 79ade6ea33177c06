package gitlint.rules.references["image-not-found_test"]

import data.gitlint.rules.references["image-not-found"] as rule

test_blames_only_an_image_that_the_registry_denies if {
	cluster := {
		"containers": [
			{"object": "Pod/a/a", "name": "private", "image": "r.test/private:1", "path": ["spec", "containers", 0]},
			{"object": "Pod/a/a", "name": "gone", "image": "r.test/gone:1", "path": ["spec", "containers", 1]},
		],
		"internal": {"images": {"missing": [1], "unanswered": [0]}},
	}

	findings := rule.findings with input as cluster
	[finding.path | some finding in findings] == [["spec", "containers", 1, "image"]]
	rule.unjudged == {["Pod/a/a", "r.test/private:1"]} with input as cluster
}
