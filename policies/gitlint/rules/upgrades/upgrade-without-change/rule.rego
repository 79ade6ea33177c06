# METADATA
# title: A release upgrades, or a Job runs, with no change in Git
# description: Flux upgrades a release and runs its hooks, or runs a Job again, at times that nobody chose.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [owners]
package gitlint.rules.upgrades["upgrade-without-change"]

import data.gitlint.lib

findings contains finding if {
	some release in _releases
	at := input.internal.owners.charts[release].revision_at
	_shares_repository(release)
	not _pinned(release)

	finding := {
		"object": release,
		"key": "revision",
		"cause": _revision_cause(release),
		"at": at,
		"message": "with reconcileStrategy Revision, every commit to the branch upgrades this release, however unrelated",
		"help": "use ChartVersion and raise the chart's version with each change, or pin the source to a tag",
	}
}

findings contains finding if {
	some release in _releases
	input.owners[release].manifest.spec.upgrade.preserveValues == true

	finding := {
		"object": release,
		"path": ["spec", "upgrade", "preserveValues"],
		"message": "with preserveValues, a key that you remove stays in the release, and Flux then upgrades it for ever",
		"help": "remove preserveValues, and keep every value in Git",
	}
}

findings contains finding if {
	# With spec.kubeConfig, values are read in one cluster and the objects made in another.
	not input.cluster.remote

	some release in _releases
	some i, entry in input.owners[release].manifest.spec.valuesFrom
	some key in input.owners[release].objects
	input.objects[key].name == entry.name
	input.objects[key].kind == entry.kind
	input.objects[key].namespace == input.owners[release].namespace
	input.objects[key].applied

	source := lib.named(input.objects[key])

	finding := {
		"object": release,
		"path": ["spec", "valuesFrom", i, "name"],
		"message": $"valuesFrom reads {source}, which this release writes, so each upgrade that changes it starts another",
		"help": "create it outside the chart",
	}
}

findings contains finding if {
	some release in _releases
	version := _version(release)
	not lib.unknown(version.wanted)

	finding := object.union(_floating(version), {
		"object": release,
		"key": "version",
		"at": version.at,
		"help": "pin a version, and let a pull request raise it",
	})
}

findings contains finding if {
	some job in input.internal.owners.expiring
	owner := lib.named(input.objects[job].owner)

	finding := {
		"object": job,
		"path": ["spec", "ttlSecondsAfterFinished"],
		"message": $"Kubernetes deletes the Job after its TTL and {owner} creates it anew, so it runs again and again",
		"help": "remove the TTL, or use a CronJob if it is meant to repeat",
	}
}

_revision_cause(release) := $"each commit to {input.internal.owners.sources[release].object}" if {
	input.internal.owners.sources[release].object
} else := "each commit to this repository"

_releases contains key if {
	some key, _ in input.internal.owners.charts
	not input.owners[key].suspended
}

_ref(release, field) := value if {
	value := input.internal.owners.sources[release].ref[field]
	value != null
}

_from_git(release) if input.internal.owners.sources[release].kind == "GitRepository"

# The repository holds more than the chart.
_shares_repository(release) if input.internal.owners.charts[release].local

_shares_repository(release) if {
	_from_git(release)
	_folders[input.internal.owners.sources[release].object] != {"top"}
}

_folders[source.object] contains _folder(key) if some key, source in input.internal.owners.sources

_folder(key) := "top" if {
	folder := input.owners[key].manifest.spec.chart.spec.chart
	is_string(folder)
	trim(folder, "./") == ""
} else := "another"

# In a GitRepository, a commit wins over a name, and a name over the other fields.
_pinned(release) if _ref(release, "commit")

_pinned(release) if {
	name := _ref(release, "name")
	not startswith($"{name}", "refs/heads/")
}

_pinned(release) if {
	not _ref(release, "name")
	some field in ["semver", "tag"]
	_ref(release, field)
}

# Undefined where the version cannot move.
_version(release) := {"wanted": wanted, "tag": false, "at": at} if {
	wanted := _git_tags(release)
	not semver.is_valid(trim_left(wanted, "=v"))
	at := {"object": input.internal.owners.sources[release].object, "path": ["spec", "ref", "semver"]}
}

_version(release) := {"wanted": chart.wanted, "tag": _is_tag(release, chart.wanted), "at": chart.wanted_at} if {
	chart := input.internal.owners.charts[release]
	chart.floating
	not _git_tags(release)
}

_git_tags(release) := wanted if {
	_from_git(release)
	wanted := _ref(release, "semver")
	is_string(wanted)
	wanted != ""
	not _ref(release, "commit")
	not _ref(release, "name")
}

default _is_tag(_, _) := false

_is_tag(release, wanted) if {
	_ref(release, "tag") == wanted
	not _ref(release, "semver")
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
