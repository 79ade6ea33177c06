package references

import (
	"slices"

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
		for _, name := range r.source.Head.ProcessOf(container).AwaitedJobs() {
			job := cluster.ID{Group: "batch", Kind: "Job", Namespace: user.Namespace, Name: name}
			references = append(references, cluster.Reference{From: user, Path: container.Path, To: job, Role: cluster.RolePod})
		}
	}
	return references
}

// outOfPhase finds the first moment of an install or an upgrade at which the lack of an object does harm.
func (r *resolver) outOfPhase(reference cluster.Reference) []Broken {
	user, providers := reference.From, r.Lookup(reference.To).Providers
	moments := cluster.MissingAt(user, providers)
	added := len(moments) == 0 && r.comesWithThisUpgrade(reference, providers)
	if added {
		moments = []string{"pre-upgrade"}
	}
	isJob := reference.To.Kind == "Job"
	for _, moment := range moments {
		isPostHook := func(p cluster.Provider) bool { return slices.Contains(p.RunsFor(user), "post-"+moment) }
		comesLater := (reference.To.Group == "" || isJob) && (moment == "pre-install" || slices.ContainsFunc(providers, isPostHook))
		b := r.broken(reference, lacksPhase)
		b.Part, b.Added = moment, added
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
		}
		return []Broken{b}
	}
	return nil
}

// blocksHooks reports whether the post hooks of an action run only once a workload's pods are ready.
func blocksHooks(workload *model.Object, action model.Phase) bool {
	spec := model.Map(workload.Manifest, "spec")
	idle := spec["replicas"] == int64(0) || spec["paused"] == true || spec["suspend"] == true ||
		model.Text(spec, "updateStrategy", "type") == "OnDelete"
	hasPods := slices.Contains([]string{"", "apps", "batch"}, workload.Group()) && workload.Kind != "CronJob"
	return hasPods && !idle && cluster.HelmWaits(workload, action)
}

// comesWithThisUpgrade reports whether a pre-upgrade hook needs an ordinary object that the change adds
// to a release which is already installed.
func (r *resolver) comesWithThisUpgrade(reference cluster.Reference, providers []cluster.Provider) bool {
	user := reference.From
	if r.base == nil || !user.Hook.RunsOn("pre-upgrade") || len(providers) == 0 {
		return false
	}
	before := r.base.ownerOf(user.Owner.Object)
	// The base may have had the same reference, to an object made by hand.
	isNew := !r.base.asked[reference.To] && r.base.Lookup(reference.To).Presence == cluster.Absent
	comesFirst := func(p cluster.Provider) bool { return p.Object.Owner != user.Owner || p.Object.Hook != nil }
	return before != nil && before.Rendered && !before.Suspended && isNew && !slices.ContainsFunc(providers, comesFirst)
}
