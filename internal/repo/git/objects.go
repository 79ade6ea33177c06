package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// errObjectMissing is not fs.ErrNotExist: the file exists, and passing over it would hide a change.
var errObjectMissing = errors.New("this clone lacks the content; a partial clone gets it with: git fetch --refetch --no-filter")

// objectReader serves every read from one `git cat-file --batch`, started on first use.
type objectReader struct {
	mu     sync.Mutex
	cmd    *exec.Cmd
	stop   context.CancelFunc
	input  io.WriteCloser
	output *bufio.Reader
	stderr bytes.Buffer
	closed bool
}

func (o *objectReader) read(repo *Repo, id string) ([]byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return nil, errors.New("the repository is closed")
	}
	if o.cmd == nil {
		if err := o.start(repo); err != nil {
			return nil, fmt.Errorf("run git: %w", err)
		}
	}
	data, err := o.request(id)
	if err == nil || errors.Is(err, errObjectMissing) {
		return data, err
	}
	// The stream is out of step now, so the next read starts anew.
	o.stop()
	ended := o.wait()
	switch {
	case errors.Is(err, tree.ErrTooLarge):
		return nil, err
	case strings.Contains(o.stderr.String(), "promisor"):
		return nil, errObjectMissing
	default:
		return nil, fmt.Errorf("git cat-file: %s: %w", strings.TrimSpace(o.stderr.String()), errors.Join(err, ended))
	}
}

func (o *objectReader) start(repo *Repo) error {
	// The process outlives the call that needs it first; close ends it.
	ctx, stop := context.WithCancel(context.Background())
	cmd := repo.command(ctx, "cat-file", "--batch")
	o.stderr.Reset()
	cmd.Stderr = &o.stderr
	input, errInput := cmd.StdinPipe()
	output, errOutput := cmd.StdoutPipe()
	err := errors.Join(errInput, errOutput)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return err
	}
	o.cmd, o.stop, o.input, o.output = cmd, stop, input, bufio.NewReaderSize(output, 64<<10)
	return nil
}

func (o *objectReader) request(id string) ([]byte, error) {
	if _, err := io.WriteString(o.input, id+"\n"); err != nil {
		return nil, err
	}
	header, err := o.output.ReadString('\n')
	if err != nil {
		return nil, err
	}
	last := strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:])
	if last == "missing" {
		return nil, errObjectMissing
	}
	size, err := strconv.ParseInt(last, 10, 64)
	if err != nil {
		return nil, err
	}
	if size > tree.MaxFileBytes {
		return nil, tree.ErrTooLarge
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(o.output, data)
	return data[:size:size], err
}

func (o *objectReader) wait() error {
	err := errors.Join(o.input.Close(), o.cmd.Wait())
	o.stop()
	o.cmd = nil
	return err
}

func (o *objectReader) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	if o.cmd == nil {
		return nil
	}
	return o.wait()
}
