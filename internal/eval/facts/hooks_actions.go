package facts

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// ReleaseAction is how Flux carries out one Helm action for a release.
type ReleaseAction struct {
	DisableHooks bool `json:"disable_hooks"`
	// Skipped names the hooks that disableHooks skips, as "Job name", those that run pods first.
	Skipped []string `json:"skipped"`
	// Retried is true where Flux tries again after a failure.
	Retried bool `json:"retried"`
	// Waits is true where Flux waits for workloads before the post hooks, and WaitsForJobs for Jobs too.
	Waits        bool `json:"waits"`
	WaitsForJobs bool `json:"waits_for_jobs"`
}

func releaseActions(facts *Revision) map[string]map[string]ReleaseAction {
	releases := map[string]map[string]ReleaseAction{}
	for _, owner := range facts.Cluster.Owners {
		if owner.Release == nil || !owner.Rendered {
			continue
		}
		actions := map[string]ReleaseAction{}
		for name, event := range map[string]string{"install": "-install", "upgrade": "-upgrade", "rollback": "-rollback", "uninstall": "-delete"} {
			action := facts.Action(owner, name)
			if action.DisableHooks {
				action.Skipped = skippedHooks(owner, event)
			}
			actions[name] = action
		}
		releases[facts.Key(owner.Object)] = actions
	}
	return releases
}

// Action reads a release's "install", "upgrade", "rollback" or "uninstall", but for Skipped.
func (f *Revision) Action(owner *model.Owner, name string) ReleaseAction {
	spec := model.Map(owner.Object.Manifest, "spec", name)
	waits := isOffOrUnset(spec["disableWait"])
	return ReleaseAction{
		DisableHooks: spec["disableHooks"] == true,
		Retried:      (name == "install" || name == "upgrade") && retried(spec, f.Cluster.Flux),
		Waits:        waits, WaitsForJobs: waits && isOffOrUnset(spec["disableWaitForJobs"]),
	}
}

// isOffOrUnset is false for a placeholder too, on which no finding may rest.
func isOffOrUnset(value any) bool { return value == nil || value == false }

func retried(action map[string]any, flux model.Flux) bool {
	strategy := model.Text(action, "strategy", "name")
	if strategy == "RetryOnFailure" || strategy == "" && flux.Gates["DefaultToRetryOnFailure"] {
		return true
	}
	retries, unreadable := Decode[int](model.Field(action, "remediation", "retries"))
	return retries != 0 || len(unreadable) > 0
}

func skippedHooks(owner *model.Owner, eventSuffix string) []string {
	var working, others []string
	for _, object := range owner.Objects {
		if object.Hook == nil || !slices.ContainsFunc(object.Hook.Skipped, func(event string) bool { return strings.HasSuffix(event, eventSuffix) }) {
			continue
		}
		if name := object.Kind + " " + object.Name; runsToCompletion(object) {
			working = append(working, name)
		} else {
			others = append(others, name)
		}
	}
	slices.Sort(working)
	slices.Sort(others)
	return slices.Compact(append(working, others...))
}
