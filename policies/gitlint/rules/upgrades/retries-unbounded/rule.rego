# METADATA
# title: A failing upgrade is retried for ever
# description: With negative retries, Flux upgrades and rolls back without end.
# entrypoint: true
# custom:
#   severity: warning
#   fixable: true
package gitlint.rules.upgrades["retries-unbounded"]

import data.gitlint.releases

_path := ["spec", "upgrade", "remediation", "retries"]

findings contains finding if {
	some key, owner in input.owners
	retries := owner.manifest.spec.upgrade.remediation.retries
	is_number(retries)
	retries < 0
	not owner.suspended
	releases.strategy(key, "upgrade") == "RemediateOnFailure"

	finding := {
		"object": key,
		"path": _path,
		"message": $"with upgrade retries {retries}, a failing upgrade is undone and tried again for ever",
		"help": "allow a few retries, such as 3",
		"fix": {"set": [{"path": _path, "value": 3}]},
	}
}
