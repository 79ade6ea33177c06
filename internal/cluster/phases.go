package cluster

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// Timing says when a provider's object exists, as seen from an object that needs it.
type Timing struct {
	// SameRelease is true where one owner applies both.
	SameRelease bool
	// Runs are the provider's events if it is a hook of that release, under any of its names.
	Runs []string
	// Earlier is true where Helm's order of hooks, by weight and then by name, puts it first.
	Earlier bool
	// Lasts is true where what a hook provides is still there, under the same name, after its event.
	Lasts bool
}

// TimingFor relates a provider to the object that needs it.
func (p Provider) TimingFor(user *model.Object) Timing {
	object := p.Object
	timing := Timing{SameRelease: object.Owner == user.Owner}
	if object.Hook == nil || !timing.SameRelease {
		return timing
	}
	// Helm does not delete what a Job made.
	madeByJob := p.Made && len(Pods(object)) > 0
	timing.Lasts = madeByJob || !object.Hook.NameVaries && !slices.Contains(object.Hook.DeletePolicies, "hook-succeeded")
	for _, twin := range object.Owner.Objects {
		if twin == object || object.Hook.NameVaries && twin.Hook != nil && twin.Kind == object.Kind && twin.StableName == object.StableName {
			timing.Runs = append(timing.Runs, twin.Hook.Runs...)
		}
	}
	// With equal weights and names, Helm's order of kinds puts Jobs and Pods last.
	timing.Earlier = user.Hook != nil && cmp.Or(cmp.Compare(object.Hook.Weight, user.Hook.Weight), cmp.Compare(object.Name, user.Name)) <= 0
	return timing
}

// moments are the steps of a release's life, in order. At "install" and "upgrade" Helm applies the
// objects that are no hooks.
var moments = []string{"pre-install", "install", "post-install", "pre-upgrade", "upgrade", "post-upgrade"}

// MissingAt lists the moments, from "pre-install" to "post-upgrade", at which an object of a release is
// applied while none of the providers of what it needs exists.
func MissingAt(user *model.Object, providers []Provider) []string {
	if user.Owner == nil || user.Owner.Release == nil || len(providers) == 0 {
		return nil
	}
	var missing []string
	for now, moment := range moments {
		if appliedAt(user, moment) && !slices.ContainsFunc(providers, func(p Provider) bool { return p.existsAt(now, user) }) {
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

func (p Provider) existsAt(now int, user *model.Object) bool {
	timing := p.TimingFor(user)
	if !timing.SameRelease {
		return true
	}
	if p.Object.Hook != nil {
		ranBefore := slices.ContainsFunc(moments[:now], func(moment string) bool { return slices.Contains(timing.Runs, moment) })
		return ranBefore && timing.Lasts || timing.Earlier && slices.Contains(timing.Runs, moments[now])
	}
	install, upgrade := slices.Index(moments, "install"), slices.Index(moments, "upgrade")
	switch p.Object.Phase {
	case model.Install:
		return now >= install && (now < upgrade || GuardedFromPruning(p.Object) || p.Made && len(Pods(p.Object)) > 0)
	case model.Upgrade:
		return now >= upgrade
	}
	return now >= install
}
