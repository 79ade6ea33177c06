package live

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gitlint/gitlint/internal/model"
)

const (
	maxAge  = 7 * 24 * time.Hour
	crdKind = "CustomResourceDefinition"
)

// Warnings says what a rendered cluster's snapshot cannot show. Each is an input-unknown verdict
// on the snapshot's first line. A cluster without a snapshot has none.
func Warnings(cluster *model.Cluster, now time.Time) []model.Verdict {
	snapshot := cluster.Live
	if snapshot == nil {
		return nil
	}
	var warnings []model.Verdict
	warn := func(key, message, help string) {
		warnings = append(warnings, model.Verdict{
			Rule: model.InputUnknown, Severity: model.Warning, Key: "snapshot-" + key, Message: message, Help: help,
			At: model.Place{File: snapshot.File, Line: 1, Column: 1},
		})
	}
	if !snapshot.TakenAt.IsZero() && now.Sub(snapshot.TakenAt) > maxAge {
		warn("old", fmt.Sprintf("the snapshot is older than a week (taken on %s), so later edits to the cluster go unseen",
			snapshot.TakenAt.UTC().Format(time.DateOnly)), "take a new one with `gitlint snapshot`")
	}
	if slices.ContainsFunc(snapshot.Workloads, func(w model.LiveWorkload) bool { return len(w.Managers) == 0 }) {
		warn("managers", "the snapshot lacks managed fields, so a hand edit cannot be told from Flux's own write",
			"add --show-managed-fields to kubectl get, or use `gitlint snapshot`")
	}
	inGit := workloadsOf(cluster)
	for _, unlisted := range snapshot.Unlisted {
		if unlisted.Kind == crdKind || slices.ContainsFunc(inGit, func(ref model.Ref) bool { return covers(unlisted, ref) }) {
			warn("unlisted-"+unlisted.Group+"/"+unlisted.Kind, "the snapshot is incomplete: "+Describe(unlisted),
				"take it again with an account that may list them")
		}
	}
	if others := otherNamespaces(inGit, snapshot.Namespace); len(others) > 0 {
		warn("namespace", fmt.Sprintf("the snapshot covers only namespace %s, so workloads in %s are not compared",
			snapshot.Namespace, strings.Join(others, ", ")), "take it again with --all-namespaces")
	} else if slices.ContainsFunc(inGit, isBuiltIn) && !holdsAny(snapshot, inGit) {
		warn("unrelated", "the snapshot holds none of this cluster's workloads, so nothing is compared",
			"check its kube context and namespace; for several clusters, set `live:` for each in .gitlint.yaml")
	}
	return warnings
}

// Describe says what is missing, and why.
func Describe(unlisted model.Unlisted) string {
	if unlisted.Kind == "" {
		return fmt.Sprintf("the kinds of %s could not be listed (%s)", unlisted.Group, unlisted.Reason)
	}
	return fmt.Sprintf("%ss could not be listed (%s)", unlisted.Kind, unlisted.Reason)
}

func covers(unlisted model.Unlisted, ref model.Ref) bool {
	return unlisted.Group == ref.Group() && (unlisted.Kind == "" || unlisted.Kind == ref.Kind)
}

// workloadsOf leaves out Jobs, whose pod template nobody can edit.
func workloadsOf(cluster *model.Cluster) []model.Ref {
	var refs []model.Ref
	for _, object := range cluster.Objects {
		if object.Hook == nil && object.Kind != crdKind && !object.Is("batch", "Job") && len(containerLists(object.Manifest)) > 0 {
			refs = append(refs, object.Ref)
		}
	}
	return refs
}

// isBuiltIn is false for a custom resource, of which a snapshot may hold only what its operator made.
func isBuiltIn(ref model.Ref) bool { return !strings.Contains(ref.Group(), ".") }

// otherNamespaces lists those that a snapshot of one namespace does not cover.
func otherNamespaces(refs []model.Ref, covered string) (names []string) {
	const shown = 5
	for _, ref := range refs {
		if covered != "" && ref.Namespace != "" && ref.Namespace != covered {
			names = append(names, ref.Namespace)
		}
	}
	if names = model.Sorted(names); len(names) > shown {
		return append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return names
}

func holdsAny(snapshot *model.Snapshot, refs []model.Ref) bool {
	held := map[string]bool{}
	for _, workload := range snapshot.Workloads {
		held[workload.Ref().ID()] = true
	}
	return slices.ContainsFunc(refs, func(ref model.Ref) bool { return held[ref.ID()] })
}
