// Package helm renders a release with Helm's engine, as helm-controller would install and upgrade it.
package helm

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/singleflight"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/kustomize"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/worker"
)

// Options are the settings of a Renderer.
type Options struct {
	Memo   *memo.Store
	Limits worker.Limits
	// File gets a values schema's remote $ref.
	File func(ctx context.Context, url string) ([]byte, error)
}

// Renderer has workers render, and remembers. It is safe for concurrent use.
type Renderer struct {
	Options
	// charts are loaded for Content and RepositoryFile.
	charts  *memo.LRU[string, *loaded]
	loading singleflight.Group
}

// New makes a Renderer.
func New(options Options) *Renderer {
	return &Renderer{Options: options, charts: memo.NewLRU[string, *loaded](64 << 20)}
}

// Strategy says which objects the post-renderers get.
type Strategy string

// The strategies, named as in spec.postRenderStrategy.
const (
	Combined Strategy = "combined"
	Separate Strategy = "separate"
	NoHooks  Strategy = "nohooks"
)

// Request is all that a render depends on. Every field that JSON encodes is part of its key.
type Request struct {
	Chart *Chart `json:"-"`
	// ValuesFiles, unless empty, replace the chart's values.yaml.
	ValuesFiles []ValuesFile
	// VersionSuffix is what Flux puts after "+" in the chart's version.
	VersionSuffix string
	// Tag is the artifact's, which must agree with the chart's version.
	Tag string

	Name, Namespace string
	// Owner is the HelmRelease.
	Owner  model.Ref
	Values map[string]any `json:"-"`
	// ValuesUnknown forgives keys that the schema requires.
	ValuesUnknown bool

	KubeVersion, HelmVersion string
	APIs                     APIs `json:"-"`
	// Existing are objects that lookup finds.
	Existing []map[string]any

	PostRenderers       []any
	Labels, Annotations map[string]string
	Strategy            Strategy
	SkipSchema          bool
	SkipCRDs            bool

	InstallOnly bool
	// Only renders one template, and Templates replaces some.
	Only      string
	Templates map[string][]byte
}

// ValuesFile is an entry of valuesFiles: a file of the chart, unless Outside gives its content.
type ValuesFile struct {
	Name     string
	Optional bool
	Outside  bool
	Data     []byte
}

// APIs is what the cluster serves.
type APIs interface {
	Has(api string) bool
	All() []string
}

// Result is a rendered release. A Failure's File is a name in the chart.
type Result struct {
	ChartName, ChartVersion string
	Objects                 []Object
	// Idle has paths in the HelmRelease.
	Idle        []IdlePatch
	RecordBytes int
	// MayPrintMapping is as in model.Release.
	MayPrintMapping bool
	Failure         *manifest.Failure
	// Unknown lists what the render had to go without.
	Unknown []Unknown
	// Unserved are the APIs that the chart asked for in vain.
	Unserved []string
	// Missed are the objects that templates looked up in vain before one failed. No name stands for a list.
	Missed []model.Ref
	// Stopped is true where the worker ended without a result.
	Stopped bool
	// Parts are the CRDs' schemas until they are stored. Schemas loads them.
	Parts   memo.Parts
	Schemas model.SchemaLoader `json:"-"`
}

// TakeParts implements memo.Divisible.
func (r *Result) TakeParts() (parts memo.Parts) {
	parts, r.Parts = r.Parts, nil
	return parts
}

// Transient implements memo.Transient.
func (r *Result) Transient() bool { return r.Stopped }

// Unknown is an input that could not be had.
type Unknown struct {
	Severity      model.Severity
	Message, Help string
}

// Object is one manifest of a release, without a default namespace.
type Object struct {
	Body manifest.Body
	// Digest is that of Body.
	Digest                             string
	SchemaDigest, Template, StableName string
	Phase                              model.Phase
	FromCRDFolder                      bool
	// Hook lacks Runs and Skipped, which do not depend on the render.
	Hook *model.Hook
	// Patches are the fields of the HelmRelease whose patches selected the object.
	Patches []model.Path
}

// IdlePatch is a post-renderer's patch that selects nothing.
type IdlePatch struct {
	kustomize.IdlePatch
	// Hook is a hook that it would select, if it reached hooks.
	Hook model.Ref
}

// Render renders a release. A failure of the chart is part of the result.
func (r *Renderer) Render(ctx context.Context, request Request) (*Result, error) {
	settings, err := json.Marshal(request)
	if err != nil {
		return nil, fmt.Errorf("encode the release: %w", err)
	}
	key := cache.KeyOf("helm", request.Chart.Digest, string(settings), cache.Digest(request.Values))
	render := r.computation(ctx, request, settings)
	shared, err := memo.Do(r.Memo, key, render.Answer, render.Compute)
	if err != nil {
		return nil, err
	}
	result := *shared
	// Schemas may be loaded after ctx has ended.
	result.Schemas = manifest.SchemasOf(r.Memo, r.computation(context.WithoutCancel(ctx), request, settings))
	return &result, nil
}
