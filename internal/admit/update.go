package admit

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kube-openapi/pkg/validation/spec"
	mergeschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// immutability matches the ways in which the server and CRDs say that a field cannot change.
var immutability = regexp.MustCompile(`(?i)immutable|(may|can|must) ?not (be )?(change|update|less than|remove|add)|updates to .* forbidden`)

func (k *builtIn) update(ctx context.Context, before, after *inspection, clientSide bool) ([]model.Problem, error) {
	old, oldErr := before.applied()
	now, nowErr := after.applied()
	if err := errors.Join(oldErr, nowErr); err != nil {
		return nil, err
	}
	fresh, err := k.decode(now)
	if err != nil {
		return nil, err
	}
	refusedAnyway, err := k.store(ctx, after.sent, fresh)
	if err != nil {
		return nil, err
	}
	u := &update{builtIn: k, old: old, now: now}
	merge := u.applyServerSide
	if k.scheme != scheme() {
		merge = u.replace
	} else if clientSide || slices.ContainsFunc(slices.Concat(before.problems, after.problems), isUnmergeable) || hasBlindKeys(before) || hasBlindKeys(after) {
		merge = u.applyClientSide
	}
	if err := merge(ctx); err != nil {
		return nil, err
	}
	// The server never stored an old form that it refuses, so the change that mends it is no update of it.
	if len(before.withoutBlindSpots(before.problemsOf(u.oldErrs))) > 0 && len(after.withoutBlindSpots(after.problemsOf(refusedAnyway))) == 0 {
		return nil, nil
	}
	errs, err := u.validate(ctx, u.next)
	if err != nil {
		return nil, err
	}
	errs = slices.DeleteFunc(errs, hasMatch(refusedAnyway, func(err *field.Error) [2]string { return [2]string{err.Field, err.Detail} }))
	return u.problems(ctx, after.sent, errs)
}

func isUnmergeable(problem model.Problem) bool {
	return problem.ServerSideOnly && problem.Kind != model.UnknownField
}

// hasBlindKeys reports whether a list's items may lack what tells them apart.
func hasBlindKeys(in *inspection) bool {
	return slices.ContainsFunc(in.blind, func(field blindField) bool { return field.refused && len(itemOf(field.path)) >= len(field.path)-1 })
}

// update is the change of one object, from what the cluster holds to what the merge makes of it.
type update struct {
	*builtIn
	old, now   map[string]any
	live, next runtime.Object
	oldErrs    field.ErrorList
}

// settle stores the old form, and lets the cluster's controllers get to it.
func (u *update) settle(ctx context.Context, object runtime.Object) (err error) {
	if u.oldErrs, err = u.store(ctx, sent{}, object); err != nil {
		return err
	}
	u.live = object
	runControllers(object)
	return meta.NewAccessor().SetResourceVersion(object, "1")
}

func (u *update) replace(ctx context.Context) error {
	object, err := u.decode(u.old)
	if err != nil {
		return err
	}
	if u.next, err = u.decode(u.now); err != nil {
		return err
	}
	return u.settle(ctx, object)
}

func (u *update) applyServerSide(ctx context.Context) error {
	converter, err := u.converter()
	if err != nil {
		return err
	}
	manager, err := managedfields.NewDefaultFieldManager(converter, u.scheme, u.scheme, u.scheme, u.gvk, u.hub(), "", nil)
	if err != nil {
		return err
	}
	apply := func(live runtime.Object, fields map[string]any) (runtime.Object, error) {
		patch := &unstructured.Unstructured{Object: fields}
		patch.SetManagedFields(nil)
		return manager.Apply(live, patch, "flux", true)
	}
	object, err := u.scheme.New(u.gvk)
	if err != nil {
		return err
	}
	if object, err = apply(object, u.old); err != nil {
		return err
	}
	if err := u.settle(ctx, object); err != nil {
		return err
	}
	u.next, err = apply(u.live.DeepCopyObject(), u.now)
	return err
}

// applyClientSide patches as Helm does without server-side apply. Where that patch cannot be made,
// as for a list item without its key, the new form is judged as a replacement.
func (u *update) applyClientSide(ctx context.Context) error {
	if err := u.replace(ctx); err != nil {
		return err
	}
	live, err := u.encode(u.live.DeepCopyObject())
	if err != nil {
		return err
	}
	if merged, mergeErr := u.threeWayMerge(live); mergeErr == nil {
		u.next, err = u.decode(merged)
	}
	return err
}

func (u *update) threeWayMerge(live map[string]any) (merged map[string]any, err error) {
	var forms [3][]byte
	for i, fields := range []map[string]any{u.old, u.now, live} {
		if forms[i], err = json.Marshal(fields); err != nil {
			return nil, err
		}
	}
	lists := strategicpatch.PatchMetaFromStruct{T: u.scheme.AllKnownTypes()[u.gvk]}
	patch, err := strategicpatch.CreateThreeWayMergePatch(forms[0], forms[1], forms[2], lists, true)
	if err != nil {
		return nil, err
	}
	data, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(forms[2], patch, lists)
	if err != nil {
		return nil, err
	}
	return merged, kjson.Unmarshal(data, &merged)
}

// validate does to next what rest.BeforeUpdate does, short of working out warnings.
func (u *update) validate(ctx context.Context, next runtime.Object) (field.ErrorList, error) {
	live := u.live.DeepCopyObject()
	ctx, err := withRequest(ctx, u.gvk, u.strategy.NamespaceScoped(), next)
	if err != nil {
		return nil, err
	}
	was, wasErr := meta.Accessor(live)
	is, isErr := meta.Accessor(next)
	if err := errors.Join(wasErr, isErr); err != nil {
		return nil, err
	}
	is.SetResourceVersion(was.GetResourceVersion())
	is.SetGeneration(was.GetGeneration())
	is.SetCreationTimestamp(was.GetCreationTimestamp())
	is.SetManagedFields(nil)
	allocate(next, live)
	u.strategy.PrepareForUpdate(ctx, next, live)
	return rest.ValidateUpdate(ctx, next, live, u.strategy), nil
}

func (u *update) problems(ctx context.Context, s sent, errs field.ErrorList) ([]model.Problem, error) {
	if len(errs) == 0 {
		return nil, nil
	}
	live, liveErr := u.encode(u.live.DeepCopyObject())
	next, nextErr := u.encode(u.next)
	if err := errors.Join(liveErr, nextErr); err != nil {
		return nil, err
	}
	var problems []model.Problem
	placer := newPlacer(s)
	for _, refusal := range errs {
		problem := s.problemAt(placer.pathsOf(refusal)[0], refusal)
		fields := []model.Path{problem.Path}
		if !immutability.MatchString(refusal.Detail) {
			fields = nil
		} else if slices.Equal(problem.Path, model.PathOf("spec")) {
			var err error
			if fields, err = u.culprits(ctx, refusal, live, next); err != nil {
				return nil, err
			}
		}
		changed := immutableChanges(fields, live, next)
		if problems = append(problems, changed...); changed == nil {
			problems = append(problems, problem)
		}
	}
	return problems, nil
}

// culprits finds the fields for which the server refuses a spec as a whole, by changing one at a time.
func (u *update) culprits(ctx context.Context, refusal *field.Error, live, next map[string]any) ([]model.Path, error) {
	var fields []model.Path
	var tried pathSet
	for _, change := range changesBelow(model.PathOf("spec"), live, next) {
		path := change[:min(2, len(change))]
		if tried.has(path) {
			continue
		}
		tried.add(path)
		value, _ := path.Get(next)
		object, err := u.decode(model.Set(live, path, value))
		if err != nil {
			return nil, err
		}
		errs, err := u.validate(ctx, object)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(errs, func(err *field.Error) bool { return err.Field == refusal.Field }) {
			fields = append(fields, path)
		}
	}
	return fields, nil
}

func immutableChanges(fields []model.Path, live, next map[string]any) []model.Problem {
	var problems []model.Problem
	for _, path := range fields {
		if changes := changesBelow(path, live, next); changes != nil {
			problems = append(problems, model.Problem{Path: path, Kind: model.Immutable, Detail: "it cannot change", Changes: changes})
		}
	}
	return problems
}

func changesBelow(path model.Path, live, next map[string]any) []model.Path {
	was, _ := path.Get(live)
	is, _ := path.Get(next)
	var changes []model.Path
	for _, below := range model.Differences(was, is) {
		changes = append(changes, path.With(below...))
	}
	return changes
}

var mergeTypesKey = cache.KeyOf("how the built-in kinds merge")

// loadConverter gives client-go's own TypeConverter. That parses its types from YAML, which would be a large
// part of a commit's check, so the cache keeps them.
func loadConverter(store *cache.Store) (managedfields.TypeConverter, error) {
	gob.Register(map[any]any{}) // A field's default may be one.
	var types []mergeschema.TypeDef
	if store.Load(mergeTypesKey, &types) {
		parser := &typed.Parser{Schema: mergeschema.Schema{Types: types}}
		return managedfields.NewSchemeTypeConverter(scheme(), parser), nil
	}
	converter := applyconfigurations.NewTypeConverter(scheme())
	empty := map[string]any{"apiVersion": "v1", "kind": "Pod"}
	pod, err := converter.ObjectToTyped(&unstructured.Unstructured{Object: empty})
	if err != nil {
		return nil, err
	}
	return converter, store.Save(mergeTypesKey, pod.Schema().Types)
}

// converterOf tells an apply configuration how a kind's lists merge. It is nil for a kind without a schema.
func (c *compiled) converterOf(from source) (managedfields.TypeConverter, error) {
	of, err := c.kind(from)
	if err != nil {
		return nil, err
	}
	switch k := of.(type) {
	case *builtIn:
		if k.scheme != scheme() {
			return managedfields.NewDeducedTypeConverter(), nil
		}
		return k.converter()
	case *custom:
		root, metadata, text := k.structural.ToKubeOpenAPI(), spec.Schema{}, *spec.StringProperty()
		metadata.AddExtension("x-kubernetes-preserve-unknown-fields", true)
		root.SetProperty("metadata", metadata).SetProperty("apiVersion", text).SetProperty("kind", text)
		gvk := map[string]any{"group": k.gvk.Group, "version": k.gvk.Version, "kind": k.gvk.Kind}
		root.AddExtension("x-kubernetes-group-version-kind", []any{gvk})
		return managedfields.NewTypeConverter(map[string]*spec.Schema{k.gvk.Kind: root}, false)
	}
	return nil, nil
}
