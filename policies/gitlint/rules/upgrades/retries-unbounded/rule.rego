# METADATA
# title: A failing upgrade is retried for ever
# description: With negative retries, Flux upgrades and rolls back without end.
# entrypoint: true
# custom:
#   severity: warning
#   fixable: true
#   needs: [upgrades]
package gitlint.rules.upgrades["retries-unbounded"]

_path := ["spec", "upgrade", "remediation", "retries"]

findings contains finding if {
	some causes in input.upgrades
	causes.retries < 0
	causes.remediates

	finding := {
		"object": causes.release,
		"path": _path,
		"message": $"with upgrade retries {causes.retries}, a failing upgrade is undone and tried again for ever",
		"help": "allow a few retries, such as 3",
		"fix": {"set": [{"path": _path, "value": 3}]},
	}
}
