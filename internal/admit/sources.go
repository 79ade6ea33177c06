package admit

import (
	"context"
	"errors"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

var errNoSchema = errors.New("there is no schema")

// origin is where a schema comes from.
type origin int

const (
	nowhere origin = iota
	fromKubernetes
	fromCRD
	fromFlux
	fromCatalogue
)

// source is a schema that has not been read yet.
type source struct {
	origin origin
	// key changes with its content.
	key  string
	load func() (kind, error)
	// plural is the resource's name, where a CRD gives it.
	plural string
}

// sourcesOf yields the schemas of an object's kind, the most trusted first. Those that are yielded
// together are trusted alike. The last one takes any object.
func (c *check) sourcesOf(ctx context.Context, ref model.Ref) iter.Seq[[]source] {
	return func(yield func([]source) bool) {
		api, gvk := ref.APIVersion+"/"+ref.Kind, schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
		tiers, _ := c.sources.get(api, func() ([][]source, error) { return c.sourcesAtHand(api, gvk), nil })
		for _, tier := range tiers {
			if !yield(tier) {
				return
			}
		}
		for _, catalogue := range c.catalogues.Locations {
			if from, found := c.fromCatalogue(ctx, catalogue, gvk); found && !yield([]source{from}) {
				return
			}
		}
		yield([]source{{load: func() (kind, error) { return unknownKind{}, nil }}})
	}
}

func (c *check) sourcesAtHand(api string, gvk schema.GroupVersionKind) [][]source {
	if _, builtIn := kube.Scope(gvk.Group, gvk.Kind); builtIn {
		return [][]source{{{origin: fromKubernetes, key: api, load: func() (kind, error) { return newBuiltIn(gvk) }}}}
	}
	var rendered, external, flux []source
	for _, crd := range c.OfKind("apiextensions.k8s.io", "CustomResourceDefinition") {
		spec := crd.Manifest["spec"]
		if model.Text(spec, "names", "kind") != gvk.Kind || model.Text(spec, "group") != gvk.Group {
			continue
		}
		at := slices.IndexFunc(model.List(spec, "versions"), func(version any) bool { return model.Text(version, "name") == gvk.Version })
		if at < 0 {
			continue
		}
		from := source{
			origin: fromCRD, key: api + cache.Digest(spec) + crd.SchemaDigest, plural: model.Text(spec, "names", "plural"),
			load: func() (kind, error) { return loadCRD(crd, at, gvk) },
		}
		if c.IsExternal(crd) {
			external = append(external, from)
		} else {
			rendered = append(rendered, from)
		}
	}
	if slices.Contains(fluxapi.APIs(), api) {
		flux = []source{{origin: fromFlux, key: api, load: func() (kind, error) { return loadFlux(api, gvk) }}}
	}
	return [][]source{rendered, external, flux}
}

func loadCRD(crd *model.Object, version int, gvk schema.GroupVersionKind) (kind, error) {
	whole, err := crd.Whole()
	if err != nil {
		return nil, err
	}
	k, err := newCustom(gvk, model.Map(model.List(whole, "spec", "versions")[version]))
	if err != nil {
		return nil, errors.Join(errNoSchema, err) // The CRD is judged as an object, and the fault is reported there.
	}
	return k, nil
}

func loadFlux(api string, gvk schema.GroupVersionKind) (kind, error) {
	data, err := fluxapi.Schema(api)
	if err != nil {
		return nil, err
	}
	var root map[string]any
	if err := kjson.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	return newCustom(gvk, versionWith(root))
}

// versionWith makes a CRD's version of a bare schema. Nearly every kind keeps its status apart.
func versionWith(root map[string]any) map[string]any {
	return map[string]any{"schema": map[string]any{"openAPIV3Schema": root}, "subresources": map[string]any{"status": map[string]any{}}}
}
