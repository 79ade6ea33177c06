package worker

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// process is a worker, as the program that started it sees it.
type process struct {
	command *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
	stderr  head
}

// engage announces a job to an idle worker, or to a new one.
func engage(ctx context.Context, h header) (*process, error) {
	for ctx.Err() == nil {
		p, isNew, err := idleOrNew(ctx)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), error(&Error{Detail: "it did not start: " + err.Error()}))
		}
		if p.send(h) == nil {
			return p, nil
		}
		// A worker that died while it was idle costs no job.
		lost := p.end()
		if release(nil); isNew {
			return nil, lost
		}
	}
	return nil, ctx.Err()
}

func start(ctx context.Context, lastJob string) (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{command: exec.Command(program, "worker")}
	p.command.Env, p.command.Stderr = append(os.Environ(), lastJobVariable+"="+lastJob), &p.stderr
	out, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	in, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	p.encoder, p.decoder = gob.NewEncoder(pipeWriter{in}), gob.NewDecoder(bufio.NewReaderSize(out, bufferBytes))
	defer context.AfterFunc(ctx, p.kill)()
	// The time that a worker takes to start is no job's.
	if p.receive(new(None)) != nil {
		return nil, errors.New(p.end().Detail)
	}
	return p, nil
}

const bufferBytes = 64 << 10

// brokenPipe is an error that the end of a worker explains.
type brokenPipe struct{ error }

type pipeWriter struct{ pipe io.Writer }

func (w pipeWriter) Write(data []byte) (int, error) {
	n, err := w.pipe.Write(data)
	if err != nil {
		return n, brokenPipe{err}
	}
	return n, nil
}

func (p *process) send(value any) error { return p.encoder.Encode(value) }

func (p *process) receive(value any) error {
	if err := p.decoder.Decode(value); err != nil {
		return brokenPipe{err}
	}
	return nil
}

func (p *process) kill() { _ = p.command.Process.Kill() } // It fails only if the process has ended.

// These are the words of Go's runtime, and of serve.
var (
	lastWords   = regexp.MustCompile(`(?m)^(?:fatal error|panic): (.*)`)
	outOfMemory = regexp.MustCompile(`(?m)^fatal error: .*(?:out of memory|cannot allocate memory)`)
)

// end kills the worker, and says what had ended it if it was dead already.
func (p *process) end() *Error {
	p.kill()
	exit := p.command.Wait()
	text := p.stderr.text.String()
	switch words := lastWords.FindStringSubmatch(text); {
	case outOfMemory.MatchString(text):
		return &Error{Reason: TooLarge}
	case words == nil:
		return &Error{Detail: fmt.Sprint(exit)}
	case words[1] == "stack overflow":
		return &Error{Reason: TooDeep}
	default:
		return &Error{Detail: words[1]}
	}
}

// head keeps the start of what is written to it.
type head struct{ text strings.Builder }

func (h *head) Write(data []byte) (int, error) {
	if h.text.Len() < bufferBytes {
		h.text.Write(data)
	}
	return len(data), nil
}
