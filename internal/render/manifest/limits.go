package manifest

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gitlint/gitlint/internal/worker"
)

// Limits bounds each build or render, and how many of them run at once.
func Limits(timeout time.Duration, jobs int) worker.Limits {
	return worker.Limits{Time: timeout, Memory: 768 << 20, Queue: semaphore.NewWeighted(int64(max(jobs, 1)))}
}

// Stopped describes a job, such as "the build", whose worker ended without a result. It gives nil
// for any other error.
func Stopped(job string, err error) *Failure {
	lost, is := errors.AsType[*worker.Error](err)
	if !is {
		return nil
	}
	loaded := lost.Reason == worker.TooSlow || lost.Reason == worker.Crashed // A busy machine can cause either.
	return &Failure{Unchecked: true, Temporary: loaded, Message: Shorten(job + " " + lost.Error()), Help: map[worker.Reason]string{
		worker.TooSlow:  "raise --render-timeout if it is only slow, or look for an endless loop",
		worker.TooLarge: "look for a list or a text that grows without bound",
		worker.TooDeep:  "look for a template that calls itself, or a value that contains itself",
		worker.Crashed:  "if the system ended it for want of memory, lower --jobs",
	}[lost.Reason]}
}

// InKustomize runs code that calls kustomize's libraries, and turns a panic into an error.
func InKustomize(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Failure{Unchecked: true, Message: Shorten(fmt.Sprint("kustomize crashed: ", cause))}
		}
	}()
	return work()
}
