package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// scratchRepo is a bare repository that lives for one download.
type scratchRepo struct {
	client *Client
	dir    string
	// followRedirects is set once the remote has asked for it.
	followRedirects bool
}

type gitCall struct {
	args []string
	// remote is set for a command that uses the network.
	remote *gitRemote
	read   func(stdout io.Reader) error
}

// gitFailure is what git said before it gave up.
type gitFailure struct{ stderr string }

// Error is git's own last word. The lines that a server wrote may echo a credential.
func (f *gitFailure) Error() string {
	lines := strings.FieldsFunc(f.stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range lines {
		if strings.HasPrefix(line, "fatal: ") || strings.HasPrefix(line, "error: ") {
			cause, _, _ := strings.Cut(line[len("fatal: "):], "remote error")
			return "git failed: " + cmp.Or(cause, "the server reported an error")
		}
	}
	return "git failed"
}

var errGitStalled = errors.New("git made no headway")

func (r *scratchRepo) output(ctx context.Context, args ...string) (string, error) {
	return r.capture(ctx, gitCall{args: args})
}

func (r *scratchRepo) capture(ctx context.Context, call gitCall) (string, error) {
	var text strings.Builder
	call.read = func(stdout io.Reader) error {
		_, err := io.Copy(&text, &boundedReader{reader: stdout, left: maxGitOutputBytes})
		if errors.Is(err, errAboveLimit) {
			return tooLarge("the size of the repository's list of refs or files", maxGitOutputBytes)
		}
		return err
	}
	err := r.run(ctx, call)
	return text.String(), err
}

func (r *scratchRepo) run(ctx context.Context, call gitCall) error {
	ctx, stop := context.WithTimeoutCause(ctx, r.client.timing.whole, failed("git took more than %s", r.client.timing.whole))
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	var stderr tail
	command := exec.CommandContext(ctx, "git", call.args...)
	command.Dir, command.Env, command.Stderr, command.WaitDelay = r.dir, r.environment(call.remote), &stderr, time.Second
	detach(command)
	stdout, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); errors.Is(err, exec.ErrNotFound) {
		return &Error{Message: "the git program is not installed", Cause: "git", Help: "install git, or name the source's folder under sources: in .gitlint.yaml"}
	} else if err != nil {
		return err
	}
	if call.remote != nil {
		go r.watch(ctx, cancel, &stderr.total)
	}
	// A program that git started may keep the pipe open after git is killed.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	readErr := call.read(stdout)
	if readErr == nil {
		_, readErr = io.Copy(io.Discard, stdout)
	}
	if readErr != nil {
		cancel(readErr)
	}
	// ErrWaitDelay means success, with an ssh master connection still holding stderr.
	if err := command.Wait(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return readErr
	}
	if ctx.Err() != nil && (call.remote != nil || !strings.Contains(string(stderr.data), "fatal: ")) {
		return context.Cause(ctx)
	}
	return &gitFailure{stderr: string(stderr.data)}
}

// watch ends a download that neither says nor stores anything, or that stores too much.
func (r *scratchRepo) watch(ctx context.Context, cancel context.CancelCauseFunc, said *atomic.Int64) {
	patience := 2 * r.client.timing.stall
	ticker := time.NewTicker(patience / 40)
	defer ticker.Stop()
	seen, since := int64(0), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		stored := sizeOf(r.dir)
		switch total := stored + said.Load(); {
		case stored > maxGitBytes:
			cancel(tooLarge("the download's size", maxGitBytes))
		case total != seen:
			seen, since = total, time.Now()
		case time.Since(since) > patience:
			cancel(errGitStalled)
		}
	}
}

// sizeOf passes over the files that git renames or removes meanwhile.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// tail keeps the end of what is written to it.
type tail struct {
	data  []byte
	total atomic.Int64
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 << 10
	t.total.Add(int64(len(p)))
	if t.data = append(t.data, p...); len(t.data) > keep {
		t.data = t.data[len(t.data)-keep:]
	}
	return len(p), nil
}
