package resourceset

import (
	"context"
	"strings"
	"text/template"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/worker"
)

const maxOutputBytes = 64 << 20

var renderJob = worker.Job[order, worker.None, worker.None, outcome]{Name: "resource set"}

func init() { renderJob.Handle(renderInWorker) } //nolint:gochecknoinits // See Handle.

type order struct {
	Spec   manifest.Body
	Inputs []manifest.Body
}

type outcome struct {
	Objects []Object
	Failure *manifest.Failure
	Stopped bool
}

// Transient implements memo.Transient.
func (o *outcome) Transient() bool { return o.Stopped }

// Renderer renders and remembers, within the limits that hold for charts. It is safe for concurrent use.
type Renderer struct {
	Memo   *memo.Store
	Limits worker.Limits
}

// Render is the function Render in a worker. The objects are shared and must not be changed.
func (r *Renderer) Render(ctx context.Context, spec map[string]any, inputs []map[string]any) ([]Object, error) {
	o, digests := order{Spec: spec}, []string{"resource set", cache.Digest(spec)}
	for _, set := range inputs {
		o.Inputs, digests = append(o.Inputs, set), append(digests, cache.Digest(set))
	}
	done, err := memo.Do(r.Memo, cache.KeyOf(digests...), nil, func(*memo.Recorder) (*outcome, error) {
		done, err := renderJob.Run(ctx, r.Limits, &o, nil)
		if failure := manifest.Stopped("the render", err); failure != nil {
			return &outcome{Failure: failure, Stopped: true}, nil
		}
		return done, err
	})
	if err != nil {
		return nil, err
	}
	if done.Failure != nil {
		return nil, done.Failure
	}
	return done.Objects, nil
}

func renderInWorker(o *order, _ func(worker.None) *worker.None) *outcome {
	inputs := make([]map[string]any, len(o.Inputs))
	for i, set := range o.Inputs {
		inputs[i] = set
	}
	size := 0
	objects, err := Render(o.Spec, inputs, func(text string, funcs map[string]any) (string, error) {
		parsed, err := template.New("template").Delims("<<", ">>").Option("missingkey=error").Funcs(funcs).Parse(text)
		var out strings.Builder
		if err == nil {
			err = parsed.Execute(&out, nil)
		}
		if err != nil {
			return "", &manifest.Failure{Message: manifest.Shorten(err.Error())}
		}
		if size += out.Len(); size > maxOutputBytes {
			return "", &model.LimitError{What: "the templates' output", Limit: "64 MiB"}
		}
		return out.String(), nil
	})
	if err != nil {
		return &outcome{Failure: manifest.FailureOf(err)}
	}
	return &outcome{Objects: objects}
}
