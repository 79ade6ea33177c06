package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cache/once"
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
	data         *once.Map[*model.Object, map[string]cluster.Entry]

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

// missingSource is a reference to a source that Git does not hold. Whether Flux fails too depends
// on the whole cluster.
type missingSource struct {
	key    cluster.ID
	holder *model.Object
	path   model.Path
}

func (m *missingSource) Error() string { return m.key.Ref().String() + " does not exist" }

func (p *pass) explain(missing *missingSource, home *draft) error {
	failure := &manifest.Failure{Message: "its source " + missing.Error(), Help: "declare the source, or correct the reference"}
	var names, namespaces []string
	for _, other := range home.OfKind(missing.key.Group, missing.key.Kind) {
		if other.Name == missing.key.Name {
			namespaces = append(namespaces, other.Namespace)
		} else if other.Namespace == missing.key.Namespace {
			names = append(names, other.Name)
		}
	}
	nearest := model.Nearest(missing.key.Name, names)
	if namespaces != nil {
		failure.Message += "; there is one of that name in " + model.Listed(namespaces)
		failure.Help = "set the reference's namespace to " + namespaces[0]
	} else if nearest != "" {
		failure.Help = "did you mean " + nearest + "?"
	}
	// Whatever made a root that Git does not hold may have made sources too.
	madeOutside := home.Cluster.Fragment || home.Cluster.Remote || p.root.synthetic && namespaces == nil && nearest == ""
	if madeOutside || p.mayHideSource(home, missing.key) {
		failure.Unchecked, failure.Cause = true, "source "+missing.key.Ref().ID()
		failure.Message = "its source " + missing.key.Ref().String() + " is not among the rendered objects"
		failure.Help = "list a copy of the source under the cluster's `externals` in .gitlint.yaml, or map it to a folder under `sources`"
	}
	return failure.At(missing.holder, missing.path...)
}

// mayHideSource reports whether something that was not rendered could declare a source. An owner that
// lacks its own source applies nothing.
func (p *pass) mayHideSource(home *draft, source cluster.ID) bool {
	anywhere := cluster.ID{Group: source.Group, Kind: source.Kind, Namespace: cluster.Any}
	lacksSource := func(f ownerFailure) bool { return errors.As(f.err, new(*missingSource)) }
	return slices.ContainsFunc(p.done, func(other finished) bool {
		return other.target == home && cluster.MayHide(other.owner, anywhere) && !cluster.SeldomMakes(other.owner, anywhere) &&
			!slices.ContainsFunc(other.result.failures, lacksSource)
	})
}

// nearMiss explains a missing ConfigMap or Secret that Git holds under almost that identity.
func (d *draft) nearMiss(key cluster.ID) *manifest.Failure {
	if made := d.Provided(key); len(made.Providers)+len(made.Possible) > 0 {
		return nil
	}
	var namespaces []string
	for _, other := range d.OfKind(key.Group, key.Kind) {
		switch {
		case other.Owner == nil:
		case other.Namespace == key.Namespace && cluster.WithoutHash(other.Name) == key.Name:
			return &manifest.Failure{
				Message: fmt.Sprintf("%s does not exist, because its generator names it %s", key.Ref(), other.Name),
				Help:    "set disableNameSuffixHash on the generator, or add a nameReference for this field under `configurations`",
			}
		case other.Name == key.Name:
			namespaces = append(namespaces, other.Namespace)
		}
	}
	// A name that several namespaces have is a convention, and a further one may be made elsewhere.
	hiders := d.Hiders(cluster.ID{Kind: key.Kind, Namespace: cluster.Any})
	hidden := slices.ContainsFunc(hiders, func(hider *model.Owner) bool { return hider.Release == nil })
	if len(namespaces) != 1 || d.Cluster.Fragment || hidden {
		return nil
	}
	return &manifest.Failure{
		Message: fmt.Sprintf("%s does not exist; there is one of that name in %s, which Flux does not read", key.Ref(), namespaces[0]),
		Help:    "put it in " + key.Namespace + "; if it is made outside Git, list a stand-in under the cluster's `externals` in .gitlint.yaml",
	}
}

// input is a ConfigMap or Secret that an owner reads. Without object, its content is not known.
type input struct {
	object *model.Object
	data   map[string]cluster.Entry
	// partial is true where the cluster may add keys to data.
	partial bool
	// expected is false for an optional one of which nothing shows that it exists.
	expected bool
	origin   string
}

// dataOf reads a ConfigMap or Secret once, however many owners take their variables from it.
func (l *lookup) dataOf(object *model.Object) map[string]cluster.Entry {
	data, _ := l.data.Get(object, func() (map[string]cluster.Entry, error) {
		data := cluster.Data(object.Manifest)
		maps.DeleteFunc(data, func(_ string, entry cluster.Entry) bool { return entry.Text == notCopied })
		return data, nil
	})
	return data
}

// readInput finds an entry of valuesFrom or substituteFrom, which lies at the given field.
func readInput(in *lookup, out *result, kind, name string, optional bool, at model.Path) (input, error) {
	key := cluster.ID{Kind: kind, Namespace: in.object.Namespace, Name: name}
	if kind != "ConfigMap" && kind != "Secret" {
		return input{}, &manifest.Failure{Path: at.With("kind"), Message: fmt.Sprintf("the kind must be ConfigMap or Secret, not %q", kind)}
	}
	object, err := in.find(waitForAll, key)
	if err != nil {
		return input{}, err
	}
	if object != nil {
		data, filled := in.dataOf(object), cluster.IsFilled(object)
		if len(data) == 0 && filled {
			return input{expected: true, origin: "is copied on the cluster"}, nil
		}
		out.inherit(object)
		if object.File != "" {
			out.owner.Files = append(out.owner.Files, object.File)
		}
		return input{
			object: object, data: data, expected: true,
			partial: filled && copiedFrom(object) == "", origin: "gets more keys on the cluster",
		}, nil
	}
	makers, err := in.ask(waitForAll, func(d *draft) []*model.Object { return d.makersOf(key) })
	if len(makers) > 0 {
		return input{expected: true, origin: "is made by " + makers[0].String()}, nil
	}
	if !optional {
		if failure := in.refused[clusterKey{in.home, key}]; failure != nil {
			return input{}, failure.At(in.object, at.With("name")...)
		}
		in.wentWithout = append(in.wentWithout, key)
	}
	return input{expected: !optional, origin: "is not in Git"}, err
}
