# METADATA
# title: Helm's record of a release is too large
# description: Helm stores each release in one Secret, and the install or upgrade fails once that passes 1 MiB.
# entrypoint: true
# custom:
#   severity: error
package gitlint.rules.admission["release-too-large"]

import data.gitlint.lib

findings contains finding if {
	some key
	size := input.owners[key].release.record_bytes
	size > lib.mebibyte * 0.9

	[severity, outcome] := _outcome(size)
	finding := {
		"object": key,
		"severity": severity,
		"message": $"Helm's record of this release takes {ceil(size / 1024)} KiB of a Secret's 1024 KiB, so {outcome}",
		"help": "move CRDs or dashboards to a release of their own, and keep stray files out with .helmignore",
	}
}

_outcome(size) := ["error", "every install and upgrade fails"] if {
	size > lib.mebibyte
} else := ["warning", "upgrades will fail once it grows a little"]
