package render

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// urgency says how much a render may go without.
type urgency int

const (
	neverWait urgency = iota
	waitForAll
	waitForSource
	waitForNothing
)

// assumption is an answer that a render took before everything was rendered. It reports whether a
// finished pass gives the same answer.
type assumption func(*state) bool

// lookup is all that the render of one owner reads. It notes each answer as an assumption.
type lookup struct {
	entry *Entry
	repo  *Repository
	root  rootFacts
	// object is the owner, and home names the cluster that holds it.
	object *model.Object
	home   string
	isRoot bool

	now, earlier *state
	refused      map[clusterKey]*manifest.Failure
	urgency      urgency

	assumptions []assumption
	// wentWithout are the ConfigMaps and Secrets that the owner needs, and that were not there.
	wentWithout []cluster.ID
}

// ask answers a question about the owner's own cluster. While there is no answer it gives
// errWait, up to the given urgency.
func (l *lookup) ask(patience urgency, question func(*draft) []*model.Object) ([]*model.Object, error) {
	if l.urgency <= patience && len(question(l.now.named(l.home))) == 0 {
		return nil, errWait
	}
	return l.assume(l.home, question), nil
}

// assume answers at once. It takes the previous pass's answer where that knows more.
func (l *lookup) assume(name string, question func(*draft) []*model.Object) []*model.Object {
	in := func(s *state) []*model.Object {
		if s == nil || s.named(name) == nil {
			return nil
		}
		return question(s.named(name))
	}
	answer := in(l.now)
	if earlier := in(l.earlier); len(earlier) > len(answer) {
		answer = earlier
	}
	l.assumptions = append(l.assumptions, func(final *state) bool { return slices.Equal(in(final), answer) })
	return answer
}

// find looks one object up, and gives nil if Git does not hold it.
func (l *lookup) find(patience urgency, key cluster.ID) (*model.Object, error) {
	found, err := l.ask(patience, func(d *draft) []*model.Object { return d.find(key) })
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// flux gives the Flux that renders a release.
func (l *lookup) flux() model.Flux {
	flux := cmp.Or(l.earlier, l.now).flux
	l.assumptions = append(l.assumptions, func(final *state) bool { return sameFlux(flux, final.flux) })
	return flux
}

// apis gives what the cluster in which a release lands serves.
func (l *lookup) apis(flux model.Flux) *apiView {
	view := &apiView{missed: map[string]bool{}, set: l.now.apis.of(l.target()), release: cluster.IDOf(l.object.Ref)}
	if l.target() == l.entry.Name {
		view.flux = fluxAPIs(flux.Version)
	}
	l.assumptions = append(l.assumptions, func(*state) bool { return !view.stale() })
	return view
}

// isMadeUp reports whether the owner is a root that Git does not hold.
func (l *lookup) isMadeUp() bool { return l.isRoot && l.root.synthetic }

// target names the cluster in which the owner's objects land.
func (l *lookup) target() string { return targetName(l.home, l.object) }

func targetName(home string, owner *model.Object) string {
	kubeConfig := model.Map(owner.Manifest, "spec", "kubeConfig")
	name := cmp.Or(model.Text(kubeConfig, "secretRef", "name"), model.Text(kubeConfig, "configMapRef", "name"))
	if name == "" {
		return home
	}
	return home + "/" + owner.Namespace + "/" + name
}
