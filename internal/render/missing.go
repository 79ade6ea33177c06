package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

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

func (t *task) explainMissingSource() error {
	missing := t.missingSource
	failure := &manifest.Failure{Message: "its source " + missing.Error(), Help: "declare the source, or correct the reference"}
	var names, namespaces []string
	for _, other := range t.home.byKind[missing.key.kind] {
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
	madeOutside := t.Fragment || t.home.cluster.Remote || t.root.Synthetic && namespaces == nil && nearest == ""
	if madeOutside || t.mayHideSources() {
		failure.Unchecked, failure.Cause = true, "source "+missing.key.ref().ID()
		failure.Message = "its source " + missing.key.ref().String() + " is not among the rendered objects"
		failure.Help = "list a copy of the source under the cluster's `externals` in .gitlint.yaml, or map it to a folder under `sources`"
	}
	return failure.At(missing.holder, missing.path...)
}

// mayHideSources reports whether something that was not rendered could declare a source.
func (t *task) mayHideSources() bool {
	return slices.ContainsFunc(t.done, func(other *task) bool {
		if other.owner.Rendered || other.missingSource != nil || other.target != t.home {
			return false
		}
		return other.owner.Release == nil || strings.Contains(other.owner.Name+other.owner.Release.Chart.Name, "flux")
	})
}

var generatorHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// nearMiss explains a missing ConfigMap or Secret that Git holds under almost that identity.
func (s *site) nearMiss(key objectKey) *manifest.Failure {
	if len(s.producersOf(key)) > 0 {
		return nil
	}
	var namespaces []string
	for _, other := range s.byKind[key.kind] {
		switch {
		case other.Owner == nil:
		case other.Namespace == key.namespace && generatorHash.ReplaceAllString(other.Name, "") == key.name:
			return &manifest.Failure{
				Message: fmt.Sprintf("%s does not exist, because its generator names it %s", key.ref(), other.Name),
				Help:    "set disableNameSuffixHash on the generator, or add a nameReference for this field under `configurations`",
			}
		case other.Name == key.name && (isReplicated(other) || s.isCloned(other)):
			return nil
		case other.Name == key.name:
			namespaces = append(namespaces, other.Namespace)
		}
	}
	// A name that several namespaces have is a convention, and a further one may be made elsewhere.
	if len(namespaces) != 1 || s.cluster.Fragment || slices.ContainsFunc(s.cluster.Owners, func(o *model.Owner) bool { return !o.Rendered && o.Release == nil }) {
		return nil
	}
	return &manifest.Failure{
		Message: fmt.Sprintf("%s does not exist; there is one of that name in %s, which Flux does not read", key.ref(), namespaces[0]),
		Help:    "put it in " + key.namespace + "; if it is made outside Git, list a stand-in under the cluster's `externals` in .gitlint.yaml",
	}
}

// secretProducers are the kinds from which a controller makes a Secret.
var secretProducers = []string{"ExternalSecret", "ClusterExternalSecret", "SealedSecret", "VaultStaticSecret", "OnePasswordItem", "SopsSecret", "Certificate"}

// producersOf lists the objects from which a controller would make a Secret.
func (s *site) producersOf(key objectKey) []*model.Object {
	if key.kind != "Secret" {
		return nil
	}
	var producers []*model.Object
	for _, kind := range secretProducers {
		for _, object := range s.byKind[kind] {
			spec := model.Map(object.Manifest, "spec")
			name := cmp.Or(model.Text(spec, "target", "name"), model.Text(spec, "externalSecretSpec", "target", "name"), model.Text(spec, "externalSecretName"),
				model.Text(spec, "destination", "name"), model.Text(spec, "secretName"), object.Name)
			if name == key.name && (object.Namespace == key.namespace || kind == "ClusterExternalSecret") {
				producers = append(producers, object)
			}
		}
	}
	return producers
}

// isReplicated reports whether a controller copies the object to other namespaces, or fills it from one.
func isReplicated(object *model.Object) bool {
	for annotation := range model.Map(object.Manifest, "metadata", "annotations") {
		if slices.ContainsFunc([]string{"reflector.", "replicator.", "kubed.", model.OperatorGroup + "/copyFrom"}, func(prefix string) bool { return strings.HasPrefix(annotation, prefix) }) {
			return true
		}
	}
	return false
}

// isCloned reports whether a Kyverno policy may copy the object to other namespaces.
func (s *site) isCloned(object *model.Object) bool {
	for _, policy := range s.byKind["ClusterPolicy"] {
		for _, rule := range model.List(policy.Manifest, "spec", "rules") {
			generate := model.Map(rule, "generate")
			if model.Text(generate, "cloneList", "namespace") == object.Namespace ||
				generate["kind"] == object.Kind && generate["name"] == object.Name {
				return true
			}
		}
	}
	return false
}

// input is a ConfigMap or Secret that a task reads. Without object, its content is not known.
type input struct {
	object *model.Object
	data   map[string]manifest.Entry
	// expected is false for an optional one of which nothing shows that it exists.
	expected bool
	origin   string
}

// readInput finds an entry of valuesFrom or substituteFrom, which lies at the given field.
func (t *task) readInput(kind, name string, optional bool, at model.Path) (input, error) {
	key := objectKey{kind: kind, namespace: t.object.Namespace, name: name}
	if kind != "ConfigMap" && kind != "Secret" {
		return input{}, &manifest.Failure{Path: at.With("kind"), Message: fmt.Sprintf("the kind must be ConfigMap or Secret, not %q", kind)}
	}
	object, err := t.find(waitForAll, key)
	if err != nil {
		return input{}, err
	}
	if object != nil {
		if data := manifest.Data(object.Manifest); len(data) > 0 || !isReplicated(object) {
			t.inherit(object)
			if object.File != "" {
				t.owner.Files = append(t.owner.Files, object.File)
			}
			return input{object: object, data: data, expected: true}, nil
		}
		return input{expected: true, origin: "is copied on the cluster"}, nil
	}
	producers, err := t.ask(waitForAll, func(s *site) []*model.Object { return s.producersOf(key) })
	if len(producers) > 0 {
		return input{expected: true, origin: "is made by " + producers[0].String()}, nil
	}
	if !optional {
		if failure := t.refused[siteKey{t.home.name, key}]; failure != nil {
			return input{}, failure.At(t.object, at.With("name")...)
		}
		t.required = append(t.required, key)
	}
	return input{expected: !optional, origin: "is not in Git"}, err
}
