package admit

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/capabilities"

	"github.com/gitlint/gitlint/internal/model"
)

// builtIn is a kind of Kubernetes itself.
type builtIn struct {
	gvk      schema.GroupVersionKind
	scheme   *runtime.Scheme
	strategy rest.RESTCreateUpdateStrategy
	fields   *fieldSchema
	// converter tells a server-side apply how lists merge.
	converter func() (managedfields.TypeConverter, error)
}

// newBuiltIn gives errNoSchema for a kind or version that this Kubernetes' code no longer has.
func newBuiltIn(gvk schema.GroupVersionKind, converter func() (managedfields.TypeConverter, error)) (*builtIn, error) {
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
	k := &builtIn{gvk: gvk, scheme: scheme(), strategy: strategies()[gvk.Group+"/"+gvk.Kind], converter: converter}
	if !k.scheme.Recognizes(gvk) {
		k.scheme = extensions()
	}
	if k.strategy == nil || !k.scheme.Recognizes(gvk) {
		return nil, errNoSchema
	}
	k.fields = schemaOf(k.scheme.AllKnownTypes()[gvk])
	return k, nil
}

func (k *builtIn) schema() *fieldSchema { return k.fields }

func (k *builtIn) hub() schema.GroupVersion {
	return schema.GroupVersion{Group: k.gvk.Group, Version: runtime.APIVersionInternal}
}

// decode gives the server's internal form of an object, with its defaults.
func (k *builtIn) decode(fields map[string]any) (runtime.Object, error) {
	typed, err := k.scheme.New(k.gvk)
	if err != nil {
		return nil, err
	}
	if err := throughJSON(fields, typed); err != nil {
		return nil, undecodable{err}
	}
	k.scheme.Default(typed)
	return k.scheme.UnsafeConvertToVersion(typed, k.hub())
}

// undecodable is a misfit inside a value that has a decoder of its own, such as a CRD's `items`.
type undecodable struct{ error }

// unlessUndecodable is for the steps beside the validation of a new object, which reports such a misfit.
func unlessUndecodable(err error) error {
	if _, is := errors.AsType[undecodable](err); is {
		return nil
	}
	return err
}

func (k *builtIn) encode(object runtime.Object) (map[string]any, error) {
	typed, err := k.scheme.UnsafeConvertToVersion(object, k.gvk.GroupVersion())
	if err != nil {
		return nil, err
	}
	return fieldsOf(typed)
}

// request puts an object into the namespace that the server would, and describes the request.
func (k *builtIn) request(ctx context.Context, object runtime.Object) (context.Context, error) {
	return withRequest(ctx, k.gvk, k.strategy.NamespaceScoped(), object)
}

func withRequest(ctx context.Context, gvk schema.GroupVersionKind, namespaced bool, object runtime.Object) (context.Context, error) {
	metadata, err := meta.Accessor(object)
	if err != nil {
		return nil, err
	}
	switch {
	case !namespaced:
		metadata.SetNamespace("")
	case metadata.GetNamespace() == "": // The render says so where it is a fault.
		metadata.SetNamespace("default")
	}
	if metadata.GetResourceVersion() == "" {
		rest.WipeObjectMetaSystemFields(metadata)
	}
	metadata.SetUID("00000000-0000-0000-0000-000000000000")
	ctx = apirequest.WithNamespace(logr.NewContext(ctx, logr.Discard()), metadata.GetNamespace())
	return apirequest.WithRequestInfo(ctx, &apirequest.RequestInfo{IsResourceRequest: true, APIGroup: gvk.Group, APIVersion: gvk.Version}), nil
}

// prepare does to a new object what the plugins and rest.BeforeCreate do before they check it.
func (k *builtIn) prepare(ctx context.Context, s sent, object runtime.Object) (context.Context, field.ErrorList, error) {
	ctx, err := k.request(ctx, object)
	if err != nil {
		return nil, nil, err
	}
	errs, err := s.Defaults.fill(ctx, object)
	errs = append(errs, allocate(object, nil)...)
	k.strategy.PrepareForCreate(ctx, object)
	return ctx, errs, err
}

// store prepares and checks a new object, short of working out warnings.
func (k *builtIn) store(ctx context.Context, s sent, object runtime.Object) (field.ErrorList, error) {
	ctx, errs, err := k.prepare(ctx, s, object)
	if err != nil {
		return nil, err
	}
	return append(errs, rest.ValidateCreate(ctx, object, k.strategy)...), nil
}

// typed is the stored object in the Go type of its version.
func (k *builtIn) typed(ctx context.Context, s sent, fields map[string]any) (runtime.Object, error) {
	object, err := k.decode(fields)
	if err != nil {
		return nil, err
	}
	if _, _, err := k.prepare(ctx, s, object); err != nil {
		return nil, err
	}
	return k.scheme.UnsafeConvertToVersion(object, k.gvk.GroupVersion())
}

func (k *builtIn) stored(ctx context.Context, s sent, fields map[string]any) (map[string]any, error) {
	if k.scheme != scheme() { // Encoding a CRD costs as much as checking it.
		return fields, nil
	}
	object, err := k.typed(ctx, s, fields)
	if err != nil {
		return nil, err
	}
	return fieldsOf(object)
}

func (k *builtIn) create(ctx context.Context, s sent, fields map[string]any) ([]model.Problem, error) {
	object, err := k.decode(fields)
	if err != nil {
		return nil, err
	}
	errs, err := k.store(ctx, s, object)
	if err != nil {
		return nil, err
	}
	problems := s.problemsOf(errs)
	if k.scheme != scheme() { // No field of a CRD is behind a feature gate.
		return problems, nil
	}
	stored, err := k.encode(object)
	for _, key := range []string{"spec", "webhooks"} {
		for _, path := range dropped(fields[key], stored[key], model.PathOf(key)) {
			if value, _ := path.Get(s.Manifest); !isEmpty(value) {
				problems = append(problems, model.Problem{
					Path: path, Kind: model.GatedField, Dropped: true, Detail: "this Kubernetes does not keep it, unless a feature gate is turned on",
				})
			}
		}
	}
	// Defaulting also clears some fields that do not apply, such as the affinity's timeout without an affinity.
	if slices.ContainsFunc(problems, isGated) {
		problems = k.onlyGated(fields, problems)
	}
	return problems, err
}

func isGated(problem model.Problem) bool { return problem.Kind == model.GatedField }

// onlyGated keeps the dropped fields that were still there after defaulting.
func (k *builtIn) onlyGated(fields map[string]any, problems []model.Problem) []model.Problem {
	var defaulted map[string]any
	object, err := k.decode(fields)
	if err == nil {
		defaulted, err = k.encode(object)
	}
	return slices.DeleteFunc(problems, func(problem model.Problem) bool {
		_, kept := problem.Path.Get(defaulted)
		return isGated(problem) && err == nil && !kept
	})
}

// dropped lists the topmost fields with a value that the stored object lacks.
func dropped(written, stored any, path model.Path) []model.Path {
	if stored == nil {
		if isZero(written) {
			return nil
		}
		return []model.Path{slices.Clone(path)}
	}
	var paths []model.Path
	for key, value := range model.Map(written) {
		paths = append(paths, dropped(value, model.Map(stored)[key], append(path, key))...)
	}
	if items := model.List(stored); len(items) == len(model.List(written)) {
		for i, item := range model.List(written) {
			paths = append(paths, dropped(item, items[i], append(path, i))...)
		}
	}
	return paths
}

func isZero(value any) bool {
	zero := true
	model.WalkLeaves(value, func(_ model.Path, leaf any) { zero = zero && (leaf == nil || reflect.ValueOf(leaf).IsZero()) })
	return zero
}

func fieldsOf(object runtime.Object) (fields map[string]any, err error) {
	err = throughJSON(object, &fields)
	return fields, err
}

// throughJSON converts as the wire does. Kubernetes' converter for unstructured objects is slow to learn a type.
func throughJSON(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, into)
}
