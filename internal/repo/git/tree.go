package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// How the modes of a tree's entries begin.
const regularMode, submoduleMode = "100", "160"

// Files is a tree that knows which of its folders are submodules.
type Files interface {
	tree.Tree
	Submodules() []string
}

type files struct {
	tree.Tree
	submodules []string
}

func (f files) Submodules() []string { return f.submodules }

// assembly collects a tree's content from a repository and its submodules.
type assembly struct {
	contents   map[string]func() ([]byte, error)
	absent     map[string]error
	submodules []string
}

func newAssembly() *assembly {
	return &assembly{contents: map[string]func() ([]byte, error){}, absent: map[string]error{}}
}

func (a *assembly) index() tree.Tree {
	return tree.Index(slices.Collect(maps.Keys(a.contents)), func(name string) ([]byte, error) { return a.contents[name]() })
}

// over adds the assembly's submodules to content.
func (a *assembly) over(content tree.Tree) Files {
	return &files{tree.Unreadable(content, a.absent), a.submodules}
}

func (a *assembly) lacks(dir, commit string) {
	message := "the submodule " + dir + " is not checked out; get it with: git submodule update --init --recursive"
	a.absent[dir] = &tree.AbsentError{Version: commit, Message: message}
}

// Tree shows a commit's regular files, with those of its submodules. A submodule that the clone
// lacks gives a tree.AbsentError. Content is read on demand, until Close.
func (r *Repo) Tree(ctx context.Context, commit string) (Files, error) {
	if strings.HasPrefix(commit, "-") {
		return nil, fmt.Errorf("%q is not a commit", commit)
	}
	a := newAssembly()
	if commit != NoCommit {
		if err := a.addCommit(ctx, r, commit, "."); err != nil {
			return nil, err
		}
	}
	return a.over(a.index()), nil
}

func (a *assembly) addCommit(ctx context.Context, r *Repo, commit, top string) error {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		if strings.Contains(err.Error(), "promisor") {
			err = errObjectMissing
		}
		return fmt.Errorf("list the files of %s: %w", commit, err)
	}
	for _, row := range split(out, "\x00") {
		header, name, _ := strings.Cut(row, "\t")
		mode, _, _ := strings.Cut(header, " ")
		entry := indexEntry{name: name, mode: mode, id: header[strings.LastIndexByte(header, ' ')+1:]}
		if err := a.add(ctx, r, top, entry); err != nil {
			return err
		}
	}
	return nil
}

// add takes a file or a submodule of the repository at top. It passes over links.
func (a *assembly) add(ctx context.Context, r *Repo, top string, entry indexEntry) error {
	switch name := path.Join(top, entry.name); {
	case !fs.ValidPath(entry.name):
	case strings.HasPrefix(entry.mode, regularMode):
		a.contents[name] = r.content(name, entry.id)
	case strings.HasPrefix(entry.mode, submoduleMode):
		if err := a.addSubmodule(ctx, r, entry.name, name, entry.id); err != nil {
			return fmt.Errorf("submodule %s: %w", name, err)
		}
	}
	return nil
}

func (a *assembly) addSubmodule(ctx context.Context, r *Repo, own, name, commit string) error {
	a.submodules = append(a.submodules, name)
	module, err := r.submodule(ctx, own)
	if module == nil {
		a.lacks(name, commit)
		return err
	}
	if _, found, err := module.Resolve(ctx, commit); !found {
		a.absent[name] = &tree.AbsentError{Version: commit, Fetchable: true, Message: fmt.Sprintf(
			"the submodule %s lacks the commit %s; get it with: git -C %s fetch origin %s", name, commit, quote(name), commit)}
		return err
	}
	return a.addCommit(ctx, module, commit, name)
}

// submodule is nil where the folder is not checked out.
func (r *Repo) submodule(ctx context.Context, dir string) (*Repo, error) {
	root := filepath.Join(r.Root, filepath.FromSlash(dir))
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return nil, nil
	}
	module, err := Open(ctx, root)
	if module == nil || module.Root != root {
		return nil, err
	}
	r.submodules.Store(module, true)
	return module, nil
}

func (r *Repo) content(name, id string) func() ([]byte, error) {
	return sync.OnceValues(func() ([]byte, error) {
		if r.Disk != nil {
			if data, err := r.Disk.Read(name); err == nil && isBlob(id, data) {
				return data, nil
			}
		}
		data, err := r.objects.read(r, id)
		if _, isOutside := r.outsideSparse.Load(id); isOutside && errors.Is(err, errObjectMissing) {
			message := name + " lies outside the sparse checkout, and the clone lacks it; " +
				"get it with: git sparse-checkout add " + quote(path.Dir(name))
			return nil, &tree.AbsentError{Version: id, Fetchable: true, Message: message}
		}
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: name, Err: err}
		}
		return data, nil
	})
}

// isBlob reports whether Git would give a file's content this ID.
func isBlob(id string, data []byte) bool {
	digest := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		digest = sha256.New()
	}
	digest.Write([]byte("blob " + strconv.Itoa(len(data)) + "\x00"))
	digest.Write(data)
	return hex.EncodeToString(digest.Sum(nil)) == id
}

// errObjectMissing is not fs.ErrNotExist: the file exists, and passing over it would hide a change.
var errObjectMissing = errors.New("this clone lacks the content; a partial clone gets it with: git fetch --refetch --no-filter")

// objectReader serves every read from one `git cat-file --batch`, started on first use.
type objectReader struct {
	mu     sync.Mutex
	cmd    *exec.Cmd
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
	_ = o.cmd.Process.Kill() // It may have ended already, and Wait says how.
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
	cmd := repo.command(context.Background(), "cat-file", "--batch")
	o.stderr.Reset()
	cmd.Stderr = &o.stderr
	input, errInput := cmd.StdinPipe()
	output, errOutput := cmd.StdoutPipe()
	if err := errors.Join(errInput, errOutput); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	o.cmd, o.input, o.output = cmd, input, bufio.NewReaderSize(output, 64<<10)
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
