package render

import (
	"context"
	"errors"

	"github.com/gitlint/gitlint/internal/parallel"
)

// errWait is what a job returns when it cannot go on at this stage. It is tried again later.
var errWait = errors.New("an input is not there yet")

// errStuck means that jobs still wait at the last stage.
var errStuck = errors.New("jobs wait for each other")

// waves orders work whose dependencies show only while it is being done. Jobs of type J give results of
// type R, and may bring further jobs.
//
// A wave tries every waiting job at one stage, in parallel. Its results are accepted only after the
// wave, in the order of the jobs, so the outcome does not depend on timing.
type waves[J, R, Stage any] struct {
	// Stages go from the most patient to the least. A stage is used only while all jobs wait at
	// those before it.
	Stages []Stage
	// Parallel bounds the calls of Try that run at once.
	Parallel int
	// Begin, if set, is called before each wave.
	Begin func()
	// Try may read what Begin and Accept write, and must not change it.
	Try func(context.Context, J, Stage) (R, error)
	// Accept takes a job's result, and returns the jobs that follow from it.
	Accept func(J, R) []J
}

// Run goes on until no job is left. Any error but errWait ends it.
func (w waves[J, R, Stage]) Run(ctx context.Context, jobs []J) error {
	for stage := 0; len(jobs) > 0; {
		if stage == len(w.Stages) {
			return errStuck
		}
		left, advanced, err := w.wave(ctx, jobs, w.Stages[stage])
		if err != nil {
			return err
		}
		jobs, stage = left, stage+1
		if advanced {
			stage = 0
		}
	}
	return nil
}

func (w waves[J, R, Stage]) wave(ctx context.Context, jobs []J, stage Stage) (left []J, advanced bool, err error) {
	if w.Begin != nil {
		w.Begin()
	}
	results, waits := make([]R, len(jobs)), make([]bool, len(jobs))
	err = parallel.Limited(ctx, w.Parallel, len(jobs), func(ctx context.Context, i int) (err error) {
		results[i], err = w.Try(ctx, jobs[i], stage)
		if waits[i] = errors.Is(err, errWait); waits[i] {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, false, err
	}
	var following []J
	for i, job := range jobs {
		if waits[i] {
			left = append(left, job)
		} else {
			following, advanced = append(following, w.Accept(job, results[i])...), true
		}
	}
	return append(left, following...), advanced, nil
}
