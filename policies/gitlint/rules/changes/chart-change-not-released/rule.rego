# METADATA
# title: A chart changes without a new version
# description: Flux rebuilds a chart from Git only when its version changes, so the edit never reaches the cluster.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [changes, base]
package gitlint.rules.changes["chart-change-not-released"]

findings contains finding if {
	some change in input.internal.changes.releases
	change.chart.in_git
	not change.chart.released
	not change.chart.inert

	finding := {
		"object": change.object,
		"at": change.chart.at,
		"message": $"chart {change.chart.to} changes but keeps its version, so Flux goes on using the old content",
		"help": "raise the version in Chart.yaml, or set reconcileStrategy: Revision",
	}
}
