package references

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// phases lists what pods need of their own release and do not find at the moment when they start.
func (r *resolver) phases() []Broken {
	var broken []Broken
	for _, reference := range slices.Concat(r.references, r.awaitedJobs()) {
		user := reference.From
		required := reference.Role == cluster.RolePod && reference.Need == "" && reference.To.Name != "default"
		if !required || user.Owner == nil || user.Owner.Release == nil || cluster.Writes(user) == cluster.WritesNever {
			continue
		}
		// Helm waits for no other kind of hook.
		if user.Hook == nil || user.Is("batch", "Job") || user.Is("", "Pod") {
			broken = append(broken, r.outOfPhase(reference)...)
		}
	}
	return broken
}

// awaitedJobs lists the Jobs for which init containers wait.
func (r *resolver) awaitedJobs() []cluster.Reference {
	var references []cluster.Reference
	for _, container := range r.source.Head.Containers {
		user := container.Pod.Workload
		if container.Role != facts.RoleInit || user.Hook != nil || user.Owner == nil || user.Owner.Release == nil {
			continue
		}
		for _, name := range container.Process().AwaitedJobs() {
			job := cluster.ID{Group: "batch", Kind: "Job", Namespace: user.Namespace, Name: name}
			references = append(references, cluster.Reference{
				From: user, Path: container.Path, To: job, Role: cluster.RolePod,
			})
		}
	}
	return references
}

// outOfPhase finds the first moment of an install or an upgrade at which the lack of an object does harm.
func (r *resolver) outOfPhase(reference cluster.Reference) []Broken {
	user, providers := reference.From, r.Lookup(reference.To).Providers
	moments := cluster.MissingAt(user, providers, "pre-install")
	isRunning := r.isRunning(user.Owner)
	added := isRunning && r.releaseLacks(reference, providers)
	if added {
		moments = append(moments, cluster.MissingAt(user, providers, "pre-upgrade")...)
	}
	hitsUpgrades := slices.ContainsFunc(moments, func(moment string) bool { return strings.HasSuffix(moment, "upgrade") })
	isJob := reference.To.Kind == "Job"
	for _, moment := range moments {
		isPostHook := func(p cluster.Provider) bool { return slices.Contains(p.RunsFor(user), "post-"+moment) }
		comesLater := (reference.To.Group == "" || isJob) && (moment == "pre-install" || slices.ContainsFunc(providers, isPostHook))
		b := r.broken(reference, lacksPhase)
		b.Part, b.Added = moment, added
		if isRunning && !hitsUpgrades {
			b.Assumes = onNewCluster("only upgrades this release, which works")
		}
		switch {
		case comesLater && user.Hook == nil && !blocksHooks(user, model.Phase(moment)):
			continue // The pod starts once the hook has run.
		case comesLater && user.Hook == nil:
			b.Lacks, b.Related = lacksLater, r.place(providers[0].Object, "the hook", "metadata", "annotations")
		case comesLater:
			b.Lacks, b.Related = lacksLater, r.place(providers[0].Object, "created later", "metadata", "name")
		case isJob || lacksValues(user) || !r.active(user):
			return nil
		default:
			b.Related = r.place(providers[0].Object, "not there at that moment", "metadata", "name")
			if added && providers[0].Object.Hook.RunsOn("pre-install", "post-install") {
				b.Sign = "it is a hook for installs, and the release is already installed"
			}
		}
		return []Broken{b}
	}
	return nil
}

// blocksHooks reports whether the post hooks of an action run only once a workload's pods are ready.
func blocksHooks(workload *model.Object, action model.Phase) bool {
	spec := model.Map(workload.Stored(), "spec")
	idle := spec["replicas"] == int64(0) || spec["paused"] == true || spec["suspend"] == true ||
		model.Text(spec, "updateStrategy", "type") == "OnDelete"
	hasPods := slices.Contains([]string{"", "apps", "batch"}, workload.Group()) && workload.Kind != "CronJob"
	return hasPods && !idle && cluster.HelmWaits(workload, action)
}

// isRunning reports whether the base has installed a release, so that the change upgrades it.
func (r *resolver) isRunning(release *model.Owner) bool {
	if r.base == nil {
		return false
	}
	before := r.base.ownerOf(release.Object)
	return before != nil && before.Rendered && !before.Suspended && before.Release.Name == release.Release.Name &&
		before.Release.StorageNamespace == release.Release.StorageNamespace
}

// releaseLacks reports whether a running release cannot count on an object from its earlier installs.
func (r *resolver) releaseLacks(reference cluster.Reference, providers []cluster.Provider) bool {
	before := r.base.Lookup(reference.To)
	if before.Presence != cluster.Present {
		// The base may have had the same reference, to an object made by hand.
		return r.isAdded(reference.To) && len(before.Possible) == 0 &&
			!r.base.ownerOf(reference.From.Owner.Object).Release.ValuesUnknown
	}
	// Helm deletes an ordinary object that turns into a hook.
	isOrdinary := func(p cluster.Provider) bool { return p.Object.Hook == nil }
	stays := func(p cluster.Provider) bool {
		return !isOrdinary(p) || p.Made || !isInGit(p) || cluster.GuardedFromPruning(p.Object)
	}
	return len(before.Providers) > 0 && !slices.ContainsFunc(providers, isOrdinary) && !slices.ContainsFunc(before.Providers, stays)
}
