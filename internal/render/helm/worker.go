package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/worker"
)

var renderJob = worker.Job[order, string, answer, outcome]{Name: "helm"}

func init() { renderJob.Handle(renderInWorker) } //nolint:gochecknoinits // See Handle.

// order is a Request on its way to a worker.
type order struct {
	// Chart is the chart's digest, and Settings the Request as JSON.
	Chart    string
	Settings []byte
	Values   manifest.Body
}

// outcome is a Result on its way back. Groundwork is nil unless the render added to it.
type outcome struct {
	Result     Result
	Groundwork *groundwork
}

// What a render may ask. All but the chart are questions of memo's too.
const (
	askChart   = "chart"
	askAPI     = "api "
	askAllAPIs = "apis"
	askFile    = "url "
)

type answer struct {
	// Found says that an API is served, or that a file or the chart is at hand.
	Found bool
	APIs  []string
	Data  []byte
	Chart chartFiles
	// Groundwork comes with the chart.
	Groundwork groundwork
}

// digest is the answer as memo compares it.
func (a *answer) digest() string {
	if a.APIs == nil && a.Data == nil {
		return fmt.Sprint(a.Found)
	}
	return cache.KeyOf(append([]string{string(a.Data)}, a.APIs...)...).String()
}

func (r *Renderer) answer(ctx context.Context, request Request, question string) *answer {
	if api, asked := strings.CutPrefix(question, askAPI); asked {
		return &answer{Found: request.APIs.Has(api)}
	}
	if url, asked := strings.CutPrefix(question, askFile); asked {
		data, err := r.File(ctx, url)
		return &answer{Found: err == nil, Data: data}
	}
	return &answer{APIs: request.APIs.All()}
}

func (r *Renderer) computation(ctx context.Context, request Request, settings []byte) memo.Computation[Result] {
	return memo.Computation[Result]{
		Answer: func(question string) string { return r.answer(ctx, request, question).digest() },
		Compute: func(recorder *memo.Recorder) (*Result, error) {
			var chartErr error
			done, err := renderJob.Run(ctx, r.Limits, &order{request.Chart.Digest, settings, request.Values}, func(question string) (*answer, error) {
				if question == askChart {
					var files chartFiles
					files, chartErr = request.Chart.files(ctx)
					return &answer{Found: chartErr == nil, Chart: files, Groundwork: r.loadGroundwork(request.Chart)}, nil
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
			if done.Groundwork != nil {
				err = r.Memo.Disk().Save(groundworkKey(request.Chart), done.Groundwork)
			}
			return &done.Result, errors.Join(chartErr, err)
		},
	}
}

// A worker keeps these from one render to the next.
var (
	workerCharts    = memo.NewLRU[string, *loaded](64 << 20)
	workerDocuments = memo.NewLRU[cache.Key, map[string]any](16 << 20)
	workerCRDs      = memo.NewLRU[cache.Key, *crdSpec](24 << 20)
)

func renderInWorker(o *order, ask func(string) *answer) *outcome {
	j := &job{ask: ask, served: map[string]bool{}, crds: map[cache.Key]*crdSpec{}}
	done := &outcome{Result: *j.take(o)}
	// One template does not show all the CRDs.
	if j.laidGroundwork && j.Only == "" {
		done.Groundwork = &groundwork{j.crds, j.loaded.recordSize}
	}
	return done
}

func (j *job) take(o *order) *Result {
	if err := kjson.Unmarshal(o.Settings, &j.Request); err != nil {
		return &Result{Failure: &manifest.Failure{Unchecked: true, Message: "decode the release: " + err.Error()}}
	}
	var known bool
	if j.loaded, known = workerCharts.Get(o.Chart); !known {
		given := j.ask(askChart)
		if !given.Found {
			return &Result{}
		}
		j.loaded = load(given.Chart)
		j.loaded.adopt(given.Groundwork)
		workerCharts.Put(o.Chart, j.loaded, 3*j.loaded.size)
	}
	if j.loaded.failure != nil {
		return &Result{Failure: j.loaded.failure}
	}
	j.Values = o.Values
	return j.render()
}
