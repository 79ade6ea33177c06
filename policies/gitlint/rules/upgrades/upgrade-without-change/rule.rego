# METADATA
# title: A release upgrades with no change to it in Git
# description: Flux upgrades the release, and runs its hooks, at times that nobody chose.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [upgrades]
package gitlint.rules.upgrades["upgrade-without-change"]

import data.gitlint.lib

findings contains finding if {
	some causes in input.upgrades
	causes.revision.follows_branch
	causes.revision.shared

	finding := {
		"object": causes.release,
		"key": "revision",
		"at": causes.revision.at,
		"message": "with reconcileStrategy Revision, every commit to the branch upgrades this release, however unrelated",
		"help": "use ChartVersion and raise the chart's version with each change, or pin the source to a tag",
	}
}

findings contains finding if {
	some causes in input.upgrades
	causes.preserve_values

	finding := {
		"object": causes.release,
		"path": ["spec", "upgrade", "preserveValues"],
		"message": "with preserveValues, a key that you remove stays in the release, and Flux then upgrades it for ever",
		"help": "remove preserveValues, and keep every value in Git",
	}
}

findings contains finding if {
	some causes in input.upgrades
	some entry in causes.own_values

	source := lib.named(input.objects[entry.object])

	finding := {
		"object": causes.release,
		"path": entry.path,
		"message": $"valuesFrom reads {source}, which this release writes, so each upgrade that changes it starts another",
		"help": "create it outside the chart",
	}
}

findings contains finding if {
	some causes in input.upgrades

	finding := object.union(_floating(causes.floating), {
		"object": causes.release,
		"key": "version",
		"at": causes.floating.at,
		"help": "pin a version, and let a pull request raise it",
	})
}

_floating(version) := {"message": message} if {
	regex.match(_any_version, version.wanted)
	message := "no chart version is pinned, so Flux upgrades to each one that is published, major versions included"
} else := {"message": $`the tag "{version.wanted}" moves, so Flux upgrades at each push to it, with no commit`} if {
	version.tag
	version.wanted in {"main", "master", "stable", "edge", "dev", "develop", "nightly", "next", "canary"}
} else := {"severity": "info", "message": message} if {
	not version.tag
	message := $`the chart version "{version.wanted}" is a range, so Flux upgrades when a new one matches, with no commit`
}

_any_version := `^\s*(|[*xX](\.[*xX])*(-0)?|latest|>=?\s*v?0(\.0)*(-0)?)\s*$`
