# METADATA
# title: The kubelet refuses a container
# description: The API server takes the pod, and on the node its container is never created.
# entrypoint: true
# custom:
#   severity: error
#   needs: [admission, images.users, workloads]
package gitlint.rules.admission["pod-cannot-start"]

import data.gitlint.faults
import data.gitlint.lib

findings contains faults.refusal(finding) if {
	some bad in input.internal.workloads.bad_images
	container := input.containers[bad.container]

	finding := object.union(_about(container, $"has an image reference that does not parse ({bad.reason})"), {
		"path": array.concat(container.path, ["image"]),
		"help": "write a lower-case name, then :TAG, then @sha256: with 64 digits if you pin it",
	})
}

findings contains faults.refusal(finding) if {
	some root in input.internal.workloads.root_users
	container := input.containers[root.container]

	finding := object.union(_about(container, "runs as user 0 under runAsNonRoot"), {
		"path": root.path,
		"help": "choose another user, or set runAsNonRoot to false on this container",
		"related": [{"path": root.non_root, "label": "forbids root"}],
	})
}

findings contains faults.refusal(finding) if {
	some user in input.internal.images.users
	container := input.containers[user.container]

	finding := object.union(_about(container, $"is under runAsNonRoot, and its image {_runs_as(user.name)}"), {
		"path": user.non_root,
		"help": "set runAsUser to a number other than 0",
	})
}

findings contains faults.refusal(finding) if {
	some mount in input.internal.workloads.sealed_mounts
	container := input.containers[mount.container]

	cause := $"mounts {mount.inner_path} inside {mount.outer_path}, a read-only emptyDir that has no such mount point"
	finding := object.union(_about(container, cause), {
		"path": array.concat(container.path, ["volumeMounts", mount.inner, "mountPath"]),
		"key": $"{container.name} {mount.inner_path}",
		"help": $"mount it elsewhere, or make {mount.outer_path} writable",
		"related": [{"path": array.concat(container.path, ["volumeMounts", mount.outer, "readOnly"]), "label": "read-only"}],
	})
}

findings contains faults.refusal(finding) if {
	some container in input.containers
	limit := container.limits.memory
	limit.value > 0
	limit.value < 6 * lib.mebibyte
	not [container.object, lib.resource_path(container, "limits", "memory")] in _in_thousandths

	cause := $"has a memory limit of {lib.amount_text(limit)}, too little for the runtime to create it"
	finding := object.union(_about(container, cause), {
		"path": lib.resource_path(container, "limits", "memory"),
		"help": "raise the limit; a number without a suffix counts bytes",
		"assumes": lib.assuming(limit.value >= (500 * 1024), "outside", _needs_6mi),
	})
}

_runs_as(name) := "runs as root" if {
	name == ""
} else := $`names the user "{name}", which the kubelet cannot tell from root`

_needs_6mi := "the nodes' runtime needs about 6Mi, as runc does; CRI-O with crun takes 500Ki"

# resources-invalid reports these.
_in_thousandths contains [fault.object, fault.path] if {
	some fault in input.internal.admission.faults
	fault.reason == "thousandths"
}

_about(container, cause) := {
	"object": container.object,
	"key": container.name,
	"severity": _severity(container.object),
	"message": $`container "{container.name}" {cause}, so it cannot start`,
}

_severity(key) := "warning" if {
	input.objects[key].manifest.spec.replicas == 0
} else := "warning" if {
	input.objects[key].manifest.spec.suspend == true
} else := "error"
