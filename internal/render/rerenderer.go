package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// recipe is how an owner was rendered.
type recipe struct {
	build *kustomize.Request
	// indexes has each object's place in the build's output.
	indexes map[*model.Object]int
	// trace is kept, since even a cached one costs a look at every file of the build.
	trace   *kustomize.Result
	tracing sync.Mutex

	release  *helm.Request
	declared *helmv2.HelmRelease
	// patches has the owner's fields that shaped each object: a post-renderer, or a template.
	patches map[*model.Object][]model.Path
}

// rerenderer implements model.Rerenderer.
type rerenderer struct {
	*Renderer
	repo    *Repository
	recipes map[*model.Owner]*recipe
}

var errNotRendered = errors.New("the release was not rendered")

// Writers implements model.Rerenderer.
func (w *rerenderer) Writers(ctx context.Context, object *model.Object) ([]model.Writer, error) {
	owner := object.Owner
	r := w.recipes[owner]
	switch {
	case r == nil && object.File != "":
		return []model.Writer{{Kind: model.WriterResource, File: object.File, Declared: object.Ref}}, nil
	case r == nil:
		return nil, nil
	case r.build != nil:
		return w.traced(ctx, r, object)
	case owner.Release == nil:
		return []model.Writer{{Kind: model.WriterResource, Holder: owner.Object, Path: r.patches[object][0], Declared: object.Ref}}, nil
	}
	var writers []model.Writer
	for _, field := range r.patches[object] {
		writers = append(writers, model.Writer{Kind: model.WriterPatch, Holder: owner.Object, Path: field})
	}
	if object.FromCRDFolder || object.Hook != nil && !owner.Release.PostRenderersReachHooks {
		return writers, nil
	}
	for i, renderer := range r.release.PostRenderers {
		if model.Field(renderer, "kustomize", "images") != nil {
			writers = append(writers, model.Writer{
				Kind: model.WriterSettings, Holder: owner.Object,
				Path: model.Path{"spec", "postRenderers", i, "kustomize"},
			})
		}
	}
	if r.declared.Spec.CommonMetadata != nil {
		writers = append(writers, model.Writer{Kind: model.WriterSettings, Holder: owner.Object, Path: model.PathOf("spec")})
	}
	return writers, nil
}

func (w *rerenderer) traceOf(ctx context.Context, r *recipe) (_ *kustomize.Result, err error) {
	r.tracing.Lock()
	defer r.tracing.Unlock()
	if r.trace == nil {
		r.trace, err = w.builder.Trace(ctx, *r.build)
	}
	return r.trace, err
}

func (w *rerenderer) traced(ctx context.Context, r *recipe, object *model.Object) ([]model.Writer, error) {
	trace, err := w.traceOf(ctx, r)
	if err != nil {
		return nil, err
	}
	index, built := r.indexes[object]
	if !built || index >= len(trace.Objects) {
		// The marks of a trace can trip a build that passes without them.
		return []model.Writer{{Kind: model.WriterResource, File: object.File, Declared: object.Ref}}, nil
	}
	var writers []model.Writer
	for _, found := range trace.Objects[index].Writers {
		writer := model.Writer{Kind: found.Kind, Path: found.Path, Declared: found.Declared}
		switch {
		case found.InFlux && object.Owner.Synthetic:
			continue
		case found.InFlux:
			writer.Holder = object.Owner.Object
		case found.File != "":
			if writer.File = r.build.Artifact.Origin(found.File); writer.File == "" {
				writer.Source, writer.SourceFile = w.repo.sourceOf(object.Owner, r.build.Artifact), found.File
			}
		}
		writers = append(writers, writer)
	}
	return writers, nil
}

// Vary implements model.Rerenderer.
func (w *rerenderer) Vary(ctx context.Context, owner *model.Owner, change model.Variation) ([]*model.Object, error) {
	r := w.recipes[owner]
	if r == nil || r.release == nil {
		return nil, errNotRendered
	}
	request := *r.release
	request.SkipSchema, request.Templates = true, change.Templates
	if change.SkipPostRenderers {
		request.PostRenderers = nil
	}
	if change.For != nil {
		narrowed, err := w.narrowed(ctx, request, change.For)
		if err != nil {
			return nil, err
		}
		request = narrowed
	}
	if change.Values != nil {
		request.Values = likeOriginal(change.Values, r.release.Values)
	}
	result, err := w.helm.Render(ctx, request)
	if err != nil {
		return nil, err
	}
	if result.Failure != nil {
		return nil, fmt.Errorf("%w: %w", model.ErrRefused, result.Failure)
	}
	objects := releaseObjects(r.declared, result)
	for _, object := range objects {
		object.Owner, object.Key = owner, object.ID()
		if change.For != nil && request.InstallOnly && !r.release.InstallOnly {
			object.Phase = change.For.Phase
		}
	}
	return objects, nil
}

// narrowed limits a request to one object's template and phase, if that still gives the object.
// One template can change the values that another reads.
func (w *rerenderer) narrowed(ctx context.Context, request helm.Request, object *model.Object) (helm.Request, error) {
	narrow := request
	narrow.Only, narrow.SkipCRDs, narrow.InstallOnly = object.Template, true, request.InstallOnly || object.Phase != model.Upgrade
	check := narrow
	check.Templates, check.PostRenderers = nil, w.recipes[object.Owner].release.PostRenderers
	result, err := w.helm.Render(ctx, check)
	if err != nil {
		return request, err
	}
	wanted := cache.Digest(object.Manifest["spec"])
	if slices.ContainsFunc(result.Objects, func(made helm.Object) bool {
		return model.RefOf(made.Body).Name == object.Name && cache.Digest(made.Body["spec"]) == wanted
	}) {
		return narrow, nil
	}
	return request, nil
}

// likeOriginal makes changed whole numbers floats, as they are once they have passed through a
// HelmRelease. Templates print the two differently.
func likeOriginal(values, original map[string]any) map[string]any {
	return model.Map(manifest.MapLeaves(values, func(path model.Path, leaf any) any {
		if number, isInt := leaf.(int); isInt {
			leaf = int64(number)
		}
		before, _ := path.Get(original)
		if number, isWhole := leaf.(int64); isWhole && before != leaf {
			return float64(number)
		}
		return leaf
	}))
}

// Remember implements model.Rerenderer.
func (w *rerenderer) Remember(key []string, compute func() ([]byte, error)) ([]byte, error) {
	type remembered struct{ Data []byte }
	digest := cache.KeyOf(append([]string{"remembered"}, key...)...)
	result, err := memo.Do(w.builder.Memo, digest, nil, func(*memo.Recorder) (*remembered, error) {
		data, err := compute()
		return &remembered{data}, err
	})
	if err != nil {
		return nil, err
	}
	return result.Data, nil
}

// Chart implements model.Rerenderer.
func (w *rerenderer) Chart(ctx context.Context, owner *model.Owner) (*model.ChartContent, error) {
	r := w.recipes[owner]
	if r == nil || r.release == nil {
		return nil, errNotRendered
	}
	return w.helm.Content(ctx, *r.release)
}
