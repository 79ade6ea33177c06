package admit

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

const rulesKeyword = "x-kubernetes-validations"

var errNoSchema = errors.New("there is no schema")

// badSchema is a catalogue's file that cannot be used.
type badSchema struct{ error }

// isUnusable reports whether an error only says that the next source has to be tried.
func isUnusable(err error) bool {
	_, isBad := errors.AsType[badSchema](err)
	return isBad || errors.Is(err, errNoSchema)
}

func unlessNoSchema(err error) error {
	if errors.Is(err, errNoSchema) {
		return nil
	}
	return err
}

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
	Origin origin
	GVK    schema.GroupVersionKind
	// Key changes with its content.
	Key string
	// FluxMinor is the Flux 2.x of a built-in schema.
	FluxMinor int
	// read gives an entry of a CRD's spec.versions. It is nil where the kind is Go code.
	read func() (map[string]any, error)
}

// crdVersion is an entry of a CRD's spec.versions.
type crdVersion struct {
	entry    map[string]any
	hasRules bool
}

func builtInSource(gvk schema.GroupVersionKind) source {
	return source{Origin: fromKubernetes, GVK: gvk, Key: gvk.String()}
}

// reader returns a function that reads a source, once for each content.
func (s *Server) reader(from source) func() (crdVersion, error) {
	return func() (crdVersion, error) {
		if from.read == nil {
			return crdVersion{}, nil
		}
		return s.versions.Get(from.Key, func() (crdVersion, error) {
			entry, err := from.read()
			return crdVersion{entry, model.Mentions(entry, rulesKeyword)}, err
		})
	}
}

func (from source) compile(read func() (crdVersion, error)) (kind, error) {
	switch from.Origin {
	case nowhere:
		return unknownKind{}, nil
	case fromKubernetes:
		return newBuiltIn(from.GVK)
	}
	version, err := read()
	if err != nil && from.Origin != fromCatalogue {
		return nil, err
	}
	var k kind
	if err == nil {
		k, err = newCustom(from.GVK, version.entry)
	}
	switch {
	case err == nil:
		return k, nil
	case from.Origin == fromCatalogue:
		file := fmt.Sprintf("the file for %s in %s", from.GVK.Kind, from.GVK.GroupVersion())
		return nil, badSchema{fmt.Errorf("schemas: %s cannot be used: %w", file, err)}
	}
	return nil, errors.Join(errNoSchema, err) // The CRD is judged as an object, and the fault is reported there.
}

// sourcesOf yields the schemas of a request's kind, the most trusted first. Those that are yielded
// together are trusted alike. The last one takes any object.
func (c *check) sourcesOf(ctx context.Context, r *request) iter.Seq[[]source] {
	return func(yield func([]source) bool) {
		key := sourcesKey{r.GVK, c.fluxSchemasFor(r)}
		tiers, _ := c.sources.Get(key, func() ([][]source, error) { return c.sourcesAtHand(key.gvk, key.fluxMinor), nil })
		for _, tier := range tiers {
			if !yield(tier) {
				return
			}
		}
		for _, catalogue := range c.Catalogues.Locations {
			from, err := c.fromCatalogue(ctx, catalogue, r.GVK)
			if err == nil && !yield([]source{from}) {
				return
			}
			if err != nil && !errors.Is(err, errNoSchema) {
				r.unchecked("schema", model.Verdict{
					Message: fmt.Sprintf("the object was not validated: %v", err), Cause: "a catalogue is out of reach",
					Help: "make the catalogue reachable, or take it out of the config's schemas",
				})
			}
		}
		yield([]source{{}})
	}
}

func (c *check) sourcesAtHand(gvk schema.GroupVersionKind, fluxMinor int) [][]source {
	if _, builtIn := kube.Scope(gvk.Group, gvk.Kind); builtIn {
		return [][]source{{builtInSource(gvk)}}
	}
	var rendered, external, flux []source
	api := gvk.GroupVersion().String() + "/" + gvk.Kind
	for _, crd := range c.Definitions(gvk.GroupKind()) {
		spec := crd.Manifest["spec"]
		at := slices.IndexFunc(model.List(spec, "versions"), func(version any) bool {
			return model.Text(version, "name") == gvk.Version
		})
		if at < 0 || c.isOutdated(crd) && slices.Contains(fluxapi.APIs(), api) {
			continue
		}
		from := source{Origin: fromCRD, GVK: gvk, Key: api + cache.Digest(spec) + crd.SchemaDigest, read: func() (map[string]any, error) {
			whole, err := crd.Whole()
			version, _ := model.Path{"spec", "versions", at}.Get(whole)
			return model.Map(version), err
		}}
		if c.IsExternal(crd) {
			external = append(external, from)
		} else {
			rendered = append(rendered, from)
		}
	}
	if slices.Contains(fluxapi.APIs(), api) {
		minor := fluxapi.SchemaMinor(api, fluxMinor)
		read := func() (map[string]any, error) { return readFlux(api, minor) }
		flux = []source{{Origin: fromFlux, GVK: gvk, Key: fmt.Sprint(api, " ", minor), FluxMinor: minor, read: read}}
	}
	return [][]source{rendered, external, flux}
}

func readFlux(api string, minor int) (map[string]any, error) {
	data, err := fluxapi.Schema(api, minor)
	if err != nil {
		return nil, err
	}
	var root map[string]any
	err = kjson.Unmarshal(data, &root)
	return versionWith(root), err
}

// versionWith makes a CRD's version of a bare schema. Nearly every kind keeps its status apart.
func versionWith(root map[string]any) map[string]any {
	return map[string]any{
		"schema":       map[string]any{"openAPIV3Schema": root},
		"subresources": map[string]any{"status": map[string]any{}},
	}
}

type sourcesKey struct {
	gvk       schema.GroupVersionKind
	fluxMinor int
}
