package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// missingSource is a reference to a source that Git does not hold. Whether Flux fails too depends
// on the whole cluster.
type missingSource struct {
	key    objectKey
	holder *model.Object
	path   model.Path
}

func (m *missingSource) Error() string { return m.key.ref().String() + " does not exist" }

func (p *pass) explain(missing *missingSource, home *draft) error {
	failure := &manifest.Failure{Message: "its source " + missing.Error(), Help: "declare the source, or correct the reference"}
	var names, namespaces []string
	for _, other := range home.byKind[missing.key.kind] {
		if other.Name == missing.key.name {
			namespaces = append(namespaces, other.Namespace)
		} else if other.Namespace == missing.key.namespace {
			names = append(names, other.Name)
		}
	}
	nearest := model.Nearest(missing.key.name, names)
	if namespaces != nil {
		failure.Message += "; there is one of that name in " + model.Listed(namespaces)
		failure.Help = "set the reference's namespace to " + namespaces[0]
	} else if nearest != "" {
		failure.Help = "did you mean " + nearest + "?"
	}
	// Whatever made a root that Git does not hold may have made sources too.
	madeOutside := home.cluster.Fragment || home.cluster.Remote || p.root.synthetic && namespaces == nil && nearest == ""
	if madeOutside || p.mayHideSources(home) {
		failure.Unchecked, failure.Cause = true, "source "+missing.key.ref().ID()
		failure.Message = "its source " + missing.key.ref().String() + " is not among the rendered objects"
		failure.Help = "list a copy of the source under the cluster's `externals` in .gitlint.yaml, or map it to a folder under `sources`"
	}
	return failure.At(missing.holder, missing.path...)
}

// mayHideSources reports whether something that was not rendered could declare a source.
func (p *pass) mayHideSources(home *draft) bool {
	return slices.ContainsFunc(p.done, func(other finished) bool {
		lacksSource := slices.ContainsFunc(other.result.failures, func(f ownerFailure) bool { return errors.As(f.err, new(*missingSource)) })
		if other.owner.Rendered || lacksSource || other.target != home {
			return false
		}
		return other.owner.Release == nil || strings.Contains(other.owner.Name+other.owner.Release.Chart.Name, "flux")
	})
}

var generatorHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// nearMiss explains a missing ConfigMap or Secret that Git holds under almost that identity.
func (d *draft) nearMiss(key objectKey) *manifest.Failure {
	if made := d.made(key); len(made.Providers)+len(made.Possible) > 0 {
		return nil
	}
	var namespaces []string
	for _, other := range d.byKind[key.kind] {
		switch {
		case other.Owner == nil:
		case other.Namespace == key.namespace && generatorHash.ReplaceAllString(other.Name, "") == key.name:
			return &manifest.Failure{
				Message: fmt.Sprintf("%s does not exist, because its generator names it %s", key.ref(), other.Name),
				Help:    "set disableNameSuffixHash on the generator, or add a nameReference for this field under `configurations`",
			}
		case other.Name == key.name:
			namespaces = append(namespaces, other.Namespace)
		}
	}
	// A name that several namespaces have is a convention, and a further one may be made elsewhere.
	if len(namespaces) != 1 || d.cluster.Fragment || slices.ContainsFunc(d.cluster.Owners, func(o *model.Owner) bool { return !o.Rendered && o.Release == nil }) {
		return nil
	}
	return &manifest.Failure{
		Message: fmt.Sprintf("%s does not exist; there is one of that name in %s, which Flux does not read", key.ref(), namespaces[0]),
		Help:    "put it in " + key.namespace + "; if it is made outside Git, list a stand-in under the cluster's `externals` in .gitlint.yaml",
	}
}

// input is a ConfigMap or Secret that an owner reads. Without object, its content is not known.
type input struct {
	object *model.Object
	data   map[string]cluster.Entry
	// expected is false for an optional one of which nothing shows that it exists.
	expected bool
	origin   string
}

// readInput finds an entry of valuesFrom or substituteFrom, which lies at the given field.
func readInput(in *lookup, out *result, kind, name string, optional bool, at model.Path) (input, error) {
	key := objectKey{kind: kind, namespace: in.object.Namespace, name: name}
	if kind != "ConfigMap" && kind != "Secret" {
		return input{}, &manifest.Failure{Path: at.With("kind"), Message: fmt.Sprintf("the kind must be ConfigMap or Secret, not %q", kind)}
	}
	object, err := in.find(waitForAll, key)
	if err != nil {
		return input{}, err
	}
	if object != nil {
		if data := cluster.Data(object.Manifest); len(data) > 0 || !cluster.IsFilled(object) {
			out.inherit(object)
			if object.File != "" {
				out.owner.Files = append(out.owner.Files, object.File)
			}
			return input{object: object, data: data, expected: true}, nil
		}
		return input{expected: true, origin: "is copied on the cluster"}, nil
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
