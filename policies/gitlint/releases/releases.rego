# METADATA
# title: How Flux carries out a release's Helm actions
# description: A release is a HelmRelease's key, and an action a word such as "install" or "upgrade".
package gitlint.releases

# METADATA
# description: What Flux does after a failure, "RetryOnFailure" or "RemediateOnFailure".
strategy(release, action) := name if {
	name := input.owners[release].manifest.spec[action].strategy.name
	not name in {null, ""}
} else := "RetryOnFailure" if {
	input.cluster.flux_gates.DefaultToRetryOnFailure
} else := "RemediateOnFailure"

# METADATA
# description: True where Flux tries again after a failure, or where a placeholder hides whether it does.
# scope: document
retried(release, action) if strategy(release, action) == "RetryOnFailure"

retried(release, action) if {
	retries := input.owners[release].manifest.spec[action].remediation.retries
	not retries in {null, 0}
}

# METADATA
# description: The `cause` of a fault that lies in an object's template, and so in each release of that chart.
chart_cause(key) := $"{item.template} of chart {release.chart} {release.chart_version}" if {
	item := input.objects[key]
	item.template
	release := input.owners[item.owner.key].release
} else := ""
