# METADATA
# title: How Flux carries out a release's Helm actions
# description: Each function takes a HelmRelease's key, and an action such as "install" or "upgrade".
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
