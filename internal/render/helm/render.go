// Package helm renders a release with Helm's engine, as helm-controller would install and upgrade it.
package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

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
	charts *cache.LRU[string, *loadedChart]
}

// New makes a Renderer.
func New(options Options) *Renderer {
	return &Renderer{Options: options, charts: cache.NewLRU[string, *loadedChart](64 << 20)}
}

// Strategy says which objects the post-renderers get.
type Strategy string

// The strategies, named as in spec.postRenderStrategy.
const (
	Combined Strategy = "combined"
	Separate Strategy = "separate"
	NoHooks  Strategy = "nohooks"
)

// The causes of a render's failures.
const (
	// CauseChart marks a failure that no values can cause or mend.
	CauseChart = "chart"
	// CauseRefused marks a failure that the chart raised itself, with required or fail.
	CauseRefused = "refused"
	// CauseKubeVersion marks a chart that refuses the cluster's version of Kubernetes.
	CauseKubeVersion = "kube-version"
	// CauseSchema marks values that the chart's schema refuses, whatever their placeholders stand for.
	CauseSchema = "schema"
	causeLookup = "lookup"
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
	// NoRemoteSchemas refuses a values schema that refers to another document.
	NoRemoteSchemas bool
	SkipCRDs        bool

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
	// SchemaFaults is all that the values schemas refuse. Failure is the first of them.
	SchemaFaults []*manifest.Failure
	// Unknown lists what the render had to go without.
	Unknown []Unknown
	// Unserved are the APIs that the chart asked for in vain.
	Unserved []string
	// Missed are the lists that templates looked up, which have no name, and the objects that they
	// looked up in vain before one failed. The name cluster.Any asks only whether a list has members, and an
	// entry of Request.Existing with that name says yes.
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
func (r *Result) Transient() bool {
	return r.Stopped || r.Failure != nil && r.Failure.Cause == kustomize.CauseScratch
}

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

var renderJob = worker.Job[workerRequest, string, reply, workerResult]{Name: "helm"}

func init() { renderJob.Handle(renderInWorker) } //nolint:gochecknoinits // See Handle.

// workerRequest is a Request on its way to a worker.
type workerRequest struct {
	// Chart is the chart's digest, and Settings the Request as JSON.
	Chart    string
	Settings []byte
	Values   manifest.Body
}

// workerResult is a Result on its way back. Precomputed is nil unless the render added to it.
type workerResult struct {
	Result      Result
	Precomputed *precomputed
}

// What a render may ask the main process. A cached result lists each of them but askChart.
const (
	askChart   = "chart"
	askAPI     = "api "
	askAllAPIs = "apis"
	askFile    = "url "
)

type reply struct {
	// Found says that an API is served, or that a file or the chart is at hand.
	Found bool
	APIs  []string
	Data  []byte
	Chart chartFiles
	// Precomputed comes with the chart.
	Precomputed precomputed
	// Busy is set where a file's host answered 429 or 5xx.
	Busy *manifest.Failure
}

// digest is the reply as memo compares it.
func (a *reply) digest() string {
	if a.Busy != nil {
		return "busy"
	}
	if a.APIs == nil && a.Data == nil {
		return fmt.Sprint(a.Found)
	}
	return cache.KeyOf(append([]string{string(a.Data)}, a.APIs...)...).String()
}

func (r *Renderer) answer(ctx context.Context, request Request, question string) *reply {
	if api, asked := strings.CutPrefix(question, askAPI); asked {
		return &reply{Found: request.APIs.Has(api)}
	}
	if url, asked := strings.CutPrefix(question, askFile); asked {
		data, err := r.File(ctx, url)
		if err != nil && manifest.FailureOf(err).Busy {
			return &reply{Busy: manifest.FailureOf(err)}
		}
		return &reply{Found: err == nil, Data: data}
	}
	return &reply{APIs: request.APIs.All()}
}

func (r *Renderer) computation(ctx context.Context, request Request, settings []byte) memo.Computation[Result] {
	return memo.Computation[Result]{
		Answer: func(question string) string { return r.answer(ctx, request, question).digest() },
		Compute: func(recorder *memo.Recorder) (*Result, error) {
			var chartErr error
			sent := &workerRequest{request.Chart.Digest, settings, request.Values}
			done, err := renderJob.Run(ctx, r.Limits, sent, func(question string) (*reply, error) {
				if question == askChart {
					var files chartFiles
					files, chartErr = request.Chart.files(ctx)
					return &reply{Found: chartErr == nil, Chart: files, Precomputed: r.loadPrecomputed(request.Chart)}, nil
				}
				given := r.answer(ctx, request, question)
				recorder.Note(question, given.digest())
				return given, nil
			})
			if failure := manifest.Stopped("the render", err); failure != nil {
				return &Result{Failure: failure, Stopped: true}, chartErr
			}
			if err != nil {
				return nil, err
			}
			if done.Precomputed != nil {
				err = r.Memo.Disk().Save(precomputedKey(request.Chart), done.Precomputed)
			}
			return &done.Result, errors.Join(chartErr, err)
		},
	}
}

// A worker keeps these from one render to the next.
var (
	workerCharts    = cache.NewLRU[string, *loadedChart](64 << 20)
	workerDocuments = cache.NewLRU[cache.Key, map[string]any](16 << 20)
	workerCRDs      = cache.NewLRU[cache.Key, *crdSpec](24 << 20)
)

func renderInWorker(request *workerRequest, ask func(string) *reply) *workerResult {
	j := &job{ask: ask, served: map[string]bool{}, crds: map[cache.Key]*crdSpec{}}
	if err := kjson.Unmarshal(request.Settings, &j.Request); err != nil {
		failure := &manifest.Failure{Unchecked: true, Message: "decode the release: " + err.Error()}
		return &workerResult{Result: Result{Failure: failure}}
	}
	j.Values, j.loaded = request.Values, workerChart(request.Chart, ask)
	if j.loaded == nil {
		return &workerResult{}
	}
	running = j
	if err := j.render(); err != nil {
		j.result.Failure = manifest.FailureOf(err)
	}
	done := &workerResult{Result: j.result}
	// One template does not show all the CRDs.
	if j.precomputedMore && j.Only == "" {
		done.Precomputed = &precomputed{j.crds, j.loaded.recordSize}
	}
	return done
}

// workerChart is nil where the main process cannot get the chart. That process knows why.
func workerChart(digest string, ask func(string) *reply) *loadedChart {
	if known, found := workerCharts.Get(digest); found {
		return known
	}
	given := ask(askChart)
	if !given.Found {
		return nil
	}
	loaded := load(given.Chart)
	loaded.recordSize = given.Precomputed.RecordSize
	for key, spec := range given.Precomputed.CRDs {
		keepCRD(key, spec)
	}
	workerCharts.Put(digest, loaded, 3*loaded.size)
	return loaded
}
