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

// badSchema is a catalogue's file that cannot be used. It counts as errNoSchema, so the next source is tried.
type badSchema struct{ error }

func (badSchema) Unwrap() error { return errNoSchema }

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
	read reader
}

type reader = func() (map[string]any, error)

func builtInSource(gvk schema.GroupVersionKind) source {
	return source{Origin: fromKubernetes, GVK: gvk, Key: gvk.String()}
}

// readOnce gives a source its reader, which runs once for each content.
func (s *Server) readOnce(from source, read reader) source {
	from.read = func() (map[string]any, error) { return s.versions.Get(from.Key, read) }
	return from
}

// hasRules reports whether a source has CEL rules that come from the repository or from a catalogue.
func (s *Server) hasRules(from source) bool {
	if from.Origin != fromCRD && from.Origin != fromCatalogue {
		return false
	}
	has, _ := s.ruled.Get(from.Key, func() (bool, error) {
		entry, err := from.read() // Compiling meets the error again, and makes a verdict of it.
		return model.Mentions(entry, rulesKeyword), err
	})
	return has
}

func (c *compiled) compile(from source) (kind, error) {
	switch from.Origin {
	case nowhere:
		return unknownKind{}, nil
	case fromKubernetes:
		return newBuiltIn(from.GVK, c.converter)
	}
	version, err := from.read()
	if err != nil && from.Origin != fromCatalogue {
		return nil, err
	}
	var k kind
	if err == nil {
		k, err = newCustom(from.GVK, version)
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
		from := source{Origin: fromCRD, GVK: gvk, Key: api + cache.Digest(spec) + crd.SchemaDigest}
		from = c.readOnce(from, func() (map[string]any, error) {
			whole, err := crd.Whole()
			version, _ := model.Path{"spec", "versions", at}.Get(whole)
			return model.Map(version), err
		})
		if c.IsExternal(crd) {
			external = append(external, from)
		} else {
			rendered = append(rendered, from)
		}
	}
	if slices.Contains(fluxapi.APIs(), api) {
		minor := fluxapi.SchemaMinor(api, fluxMinor)
		from := source{Origin: fromFlux, GVK: gvk, Key: fmt.Sprint(api, " ", minor), FluxMinor: minor}
		flux = []source{c.readOnce(from, func() (map[string]any, error) { return readFlux(api, minor) })}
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
