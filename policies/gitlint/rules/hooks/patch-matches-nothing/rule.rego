# METADATA
# title: A patch's target selects nothing
# description: kustomize skips such a patch without a word, so the change never reaches the cluster.
# entrypoint: true
# custom:
#   severity: warning
#   needs: [owners, workloads]
package gitlint.rules.hooks["patch-matches-nothing"]

import data.gitlint.lib
import data.gitlint.rules.hooks["hook-undersized"] as undersized
import data.gitlint.rules.hooks["hook-zero-backoff"] as zero_backoff

findings contains object.union({"object": patch.owner, "at": patch.at, "key": patch.target}, _verdict(patch)) if {
	some patch in input.internal.owners.idle_patches
	not patch.matches_elsewhere
	not patch.awaits_bootstrap
}

_verdict(patch) := {
	"severity": _severity(patch.hook),
	"message": $"the patch does nothing: it selects only {hook}, and post-renderers do not reach hooks {why}",
	"help": help,
} if {
	input.objects[patch.hook].applied
	hook := $"hook {lib.named(input.objects[patch.hook])}"
	[why, help] := _out_of_reach(patch.owner)
} else := {
	"message": $"the patch does nothing: its target ({patch.target}) selects no object that it can change",
	"help": "correct the target, or remove the patch",
}

# Where the hook's own fault blocks, the patch is a failed remedy for it and no second fault.
_severity(hook) := "warning" if {
	hook in _blocking
} else := "error"

_blocking contains finding.object if {
	some finding in (undersized.findings | zero_backoff.findings)
	lib.blocks(finding)
}

_out_of_reach(owner) := [$"in Flux {flux.text} ({_origins[flux.origin]})", help] if {
	flux := input.cluster.flux
	[flux.major, flux.minor] < [2, 9]
	help := "change the hook through the chart's values, or move to Flux 2.9"
} else := ["under postRenderStrategy nohooks", "set spec.postRenderStrategy to combined"] if {
	input.owners[owner].manifest.spec.postRenderStrategy == "nohooks"
} else := ["under the feature gate UseHelm3Defaults", "set spec.postRenderStrategy to combined"]

_origins := {
	"flag": "from --flux-version",
	"config": "from the config",
	"snapshot": "from the snapshot",
	"repository": "from the repository",
	"assumed": "assumed",
}
