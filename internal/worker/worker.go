// Package worker runs code that cannot be stopped from within, such as a chart's templates, in other
// processes of the same program. A job that passes a limit or crashes ends its own process and no other.
//
// Requests, questions, answers and results are plain data that gob can encode. A worker runs one job
// at a time, so a job may keep state in package variables, and later jobs may find it there.
package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
)

// Limits bounds one job. A zero field sets no bound.
type Limits struct {
	// Time leaves out the time that the job waits for answers.
	Time time.Duration
	// Memory is in bytes.
	Memory int64
	// Queue bounds how many of the jobs that share it run at once, and with that their memory.
	Queue *semaphore.Weighted
}

// Reason says why a job has no result.
type Reason int

// The reasons.
const (
	Crashed Reason = iota
	TooSlow
	TooLarge
	TooDeep
)

// Error says that a job's worker ended without a result.
type Error struct {
	Reason Reason
	Limits Limits
	// Detail describes a crash.
	Detail string
}

// Error completes a sentence whose subject is the job.
func (e *Error) Error() string {
	switch e.Reason {
	case TooSlow:
		return fmt.Sprintf("passed the time limit of %s", e.Limits.Time)
	case TooLarge:
		return fmt.Sprintf("passed the memory limit of %d MiB", e.Limits.Memory>>20)
	case TooDeep:
		return fmt.Sprintf("passed the limit on the nesting of calls, %d MiB of stack", maxStackBytes>>20)
	default:
		return "lost its process: " + e.Detail
	}
}

// Job is a kind of work. Its name is unique in the program.
type Job[Request, Question, Answer, Result any] struct{ Name string }

// None is the question and the answer of a job that asks nothing.
type None bool

// Run has a worker do the job, and starts one if none is idle. answer is called for each question
// that the job asks; its error ends the job. A job that ends without a result gives an *Error.
func (j Job[Request, Question, Answer, Result]) Run(
	ctx context.Context, limits Limits, request *Request, answer func(Question) (*Answer, error),
) (*Result, error) {
	if limits.Queue != nil {
		if err := limits.Queue.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer limits.Queue.Release(1)
	}
	p, err := engage(ctx, header{Job: j.Name, Memory: limits.Memory})
	if err != nil {
		return nil, err
	}
	interrupt := context.AfterFunc(ctx, p.kill)
	clock := startClock(limits.Time, p.kill)
	result, err := j.converse(p, clock, request, answer)
	late, interrupted := !clock.pause(), !interrupt()
	if err == nil && !late && !interrupted {
		release(p)
		return result, nil
	}
	lost := p.end()
	release(nil)
	switch _, isBroken := errors.AsType[brokenPipe](err); {
	case interrupted:
		return nil, ctx.Err()
	case late:
		return nil, &Error{Reason: TooSlow, Limits: limits}
	case isBroken:
		lost.Limits = limits
		return nil, lost
	}
	return nil, err
}

func (j Job[Request, Question, Answer, Result]) converse(
	p *process, clock *clock, request *Request, answer func(Question) (*Answer, error),
) (*Result, error) {
	if err := p.send(request); err != nil {
		return nil, err
	}
	for {
		var next message[Question, Result]
		if err := p.receive(&next); err != nil {
			return nil, err
		}
		if !next.Asks {
			return &next.Result, nil
		}
		if !clock.pause() {
			return nil, errors.New("the time is up")
		}
		reply, err := answer(next.Question)
		clock.resume()
		if err != nil {
			return nil, err
		}
		if err := p.send(reply); err != nil {
			return nil, err
		}
	}
}

// header comes before each request.
type header struct {
	Job    string
	Memory int64
}

// message is what a worker sends: a question, or at last the result.
type message[Question, Result any] struct {
	Asks     bool
	Question Question
	Result   Result
}

// clock calls a function once it has run for a given time.
type clock struct {
	timer *time.Timer
	left  time.Duration
	began time.Time
}

func startClock(limit time.Duration, expire func()) *clock {
	if limit <= 0 {
		return &clock{}
	}
	return &clock{timer: time.AfterFunc(limit, expire), left: limit, began: time.Now()}
}

// pause reports whether there is time left.
func (c *clock) pause() bool {
	if c.timer == nil {
		return true
	}
	c.left -= time.Since(c.began)
	return c.timer.Stop()
}

func (c *clock) resume() {
	if c.timer != nil {
		c.began = time.Now()
		c.timer.Reset(c.left)
	}
}
