# METADATA
# title: Workloads name their team
# description: Alerts are routed by this label, so a workload without it pages nobody.
# entrypoint: true
# custom:
#   severity: error
#   options: {label: team}
package gitlint.rules["team-label"]

findings contains finding if {
	label := input.options["team-label"].label

	some kind in ["Deployment", "StatefulSet", "DaemonSet"]
	some id in input.by_kind[kind]
	not input.objects[id].manifest.metadata.labels[label]

	finding := {
		"object": id,
		"path": ["metadata", "labels"],
		"message": $"the label {label} is missing, so this workload's alerts reach nobody",
		"help": $"set {label} to the team that owns the workload",
	}
}
