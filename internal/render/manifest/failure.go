package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/worker"
)

// Failure says why something was not rendered. It is a result like any other, and is cached.
type Failure struct {
	Message, Help string
	// Unchecked is true where gitlint could not do the work, and false where Flux would fail too.
	Unchecked bool
	// Temporary and Busy are as in model.Verdict.
	Temporary, Busy bool
	// Cause groups the failures that one step would mend.
	Cause string
	// File is a name in the artifact or the chart. Without Line, Path leads from its top.
	File         string
	Line, Column int
	// Path without File is a field of the Flux object.
	Path model.Path
	// Text narrows Path to a part of the field.
	Text string
	// Values is the values key at fault.
	Values model.Path
	// holder is the object of Path, where that is not the one being rendered. It is not cached.
	holder *model.Object
}

func (f *Failure) Error() string { return f.Message }

// At returns the failure, placed at a field of an object unless it has a place already.
func (f *Failure) At(holder *model.Object, path ...any) *Failure {
	if f.holder != nil || f.File != "" {
		return f
	}
	placed := *f
	placed.holder = holder
	if placed.Path == nil {
		placed.Path = path
	}
	return &placed
}

// WithLine is the message, for a text whose lines are not those of a file.
func (f *Failure) WithLine() string {
	if f.Line == 0 {
		return f.Message
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Message)
}

// Holder is the object that At named, or nil.
func (f *Failure) Holder() *model.Object { return f.holder }

// Failuref describes what makes Flux fail too.
func Failuref(format string, args ...any) *Failure {
	return &Failure{Message: Shorten(fmt.Sprintf(format, args...))}
}

// FailureOf classifies an error. It blames the repository only for a Failure that says so, and for a
// file or a source that does not exist. Any other error leaves the owner unchecked.
// The result is new, so the caller may change it.
func FailureOf(err error) *Failure {
	if failure, is := errors.AsType[*Failure](err); is {
		wrapped := *failure
		wrapped.Message = err.Error()
		return &wrapped
	}
	if download, is := errors.AsType[*source.Error](err); is {
		return &Failure{
			Message: download.Message, Help: download.Help, Cause: download.Cause,
			Unchecked: !download.Missing, Temporary: download.Temporary(), Busy: download.Busy,
		}
	}
	absent, isAbsent := errors.AsType[*tree.AbsentError](err)
	return &Failure{
		Message: Shorten(err.Error()), Unchecked: !errors.Is(err, fs.ErrNotExist), Temporary: isAbsent && absent.Fetchable,
	}
}

// maxMessage is far more than a report shows. A message is shortened for people only once it is masked.
const maxMessage = 64 << 10

// Shorten bounds a library's message, which is cached and can quote a whole file.
func Shorten(message string) string {
	message = strings.TrimSpace(message)
	if len(message) <= maxMessage {
		return message
	}
	return message[:max(strings.LastIndexAny(message[:maxMessage], " \n"), 0)] + " …"
}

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
