package cluster

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// RunsFor lists a provider's events, under any of its names, if it is a hook of the user's own release.
func (p Provider) RunsFor(user *model.Object) []string {
	hook := p.Object
	if hook.Hook == nil || hook.Owner != user.Owner {
		return nil
	}
	if !hook.Hook.NameVaries {
		return hook.Hook.Runs
	}
	var runs []string
	for _, twin := range hook.Owner.Objects {
		if twin.Hook != nil && twin.Kind == hook.Kind && twin.StableName == hook.StableName {
			runs = append(runs, twin.Hook.Runs...)
		}
	}
	return runs
}

// moments are the steps of a release's life, in order. At "install" and "upgrade" Helm applies the
// objects that are no hooks.
var moments = []string{"pre-install", "install", "post-install", "pre-upgrade", "upgrade", "post-upgrade"}

// MissingAt lists the moments, from "pre-install" to "post-upgrade", at which an object of a release is
// applied while none of the providers of what it needs exists. What was made before the moment since does not count.
func MissingAt(user *model.Object, providers []Provider, since string) []string {
	if user.Owner == nil || user.Owner.Release == nil || len(providers) == 0 {
		return nil
	}
	var missing []string
	first := slices.Index(moments, since)
	for now := first; now < len(moments); now++ {
		moment := moments[now]
		exists := func(p Provider) bool { return p.existsAt(first, now, user) }
		if appliedAt(user, moment) && !slices.ContainsFunc(providers, exists) {
			missing = append(missing, moment)
		}
	}
	return missing
}

func appliedAt(object *model.Object, moment string) bool {
	if object.Hook != nil {
		return object.Hook.RunsOn(moment)
	}
	phase := model.Phase(moment)
	return (phase == model.Install || phase == model.Upgrade) && (object.Phase == "" || object.Phase == phase)
}

func (p Provider) existsAt(first, now int, user *model.Object) bool {
	if p.Object.Owner != user.Owner {
		return true
	}
	// Helm does not delete what a Job made.
	madeByJob := p.Made && len(Pods(p.Object)) > 0
	if hook := p.Object.Hook; hook != nil {
		runs := p.RunsFor(user)
		ranBefore := slices.ContainsFunc(moments[first:now], func(moment string) bool { return slices.Contains(runs, moment) })
		lasts := madeByJob || !hook.NameVaries && !slices.Contains(hook.DeletePolicies, "hook-succeeded")
		return ranBefore && lasts || slices.Contains(runs, moments[now]) && runsFirst(p.Object, user)
	}
	install, upgrade := slices.Index(moments, "install"), slices.Index(moments, "upgrade")
	switch {
	case first > install:
		return now >= upgrade && p.Object.Phase != model.Install
	case p.Object.Phase == model.Install:
		return now >= install && (now < upgrade || GuardedFromPruning(p.Object) || madeByJob)
	case p.Object.Phase == model.Upgrade:
		return now >= upgrade
	}
	return now >= install
}

// runsFirst follows Helm's order of the hooks of one event: by weight, by name, and then Jobs and Pods last.
func runsFirst(hook, user *model.Object) bool {
	return user.Hook != nil && cmp.Or(cmp.Compare(hook.Hook.Weight, user.Hook.Weight), cmp.Compare(hook.Name, user.Name)) <= 0
}
