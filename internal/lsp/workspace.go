package lsp

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const (
	// typingPause lets a burst of changes pass before a check starts, since cancelling one can cost a worker.
	typingPause = 20 * time.Millisecond
	// restingPause passes after a check, before completion is prepared.
	restingPause = 300 * time.Millisecond
	// changesPerEngine bounds what an engine keeps of text that is long gone. Closing one also trims the cache.
	changesPerEngine = 100
)

// The reasons for which a state ends.
var (
	errTyped   = errors.New("the user has typed on")
	errChanged = errors.New("the files have changed")
)

// workspace is one repository that the editor has open.
type workspace struct {
	*server
	// root has no links in it. shownRoot is the same folder as the editor spells it.
	root, shownRoot string
	// folders are checked as PATHs are.
	folders []string
	start   func()

	changing sync.Mutex
	latest   *state

	// published and told are what the editor has been sent. Only run uses them.
	published map[string]*protocol.PublishDiagnosticsParams
	told      []string
}

// buffer is a file that is open in the editor.
type buffer struct {
	uri     uri.URI
	version int32
	content string
	// edits counts the states that came from typing in this buffer.
	edits  int
	charts *chartsCache
	// decrypted marks the plain text of a file that SOPS has encrypted. It is not what Flux reads, and must not
	// reach the cache.
	decrypted bool
}

// state is the files between two changes. Whatever is worked out about them is worked out once.
type state struct {
	*workspace
	// current ends with the next change.
	current context.Context
	end     context.CancelCauseFunc
	number  int
	buffers map[string]buffer
	// touched names the buffer that was last opened or typed in.
	touched string
	engine  *lint.Engine
	network *lint.Network

	// users keeps the session open.
	users   sync.WaitGroup
	opening sync.Once
	session *lint.Session
	openErr error
	reports once.Map[struct{}, *model.Report]
	answers once.Map[struct{}, *lint.Asked]
}

func newWorkspace(s *server, root, folder string) *workspace {
	w := &workspace{server: s, root: root, shownRoot: root, folders: []string{folder}}
	for dir := folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if withoutLinks(dir) == root {
			w.shownRoot = dir
		}
	}
	w.latest = &state{workspace: w, buffers: map[string]buffer{}, engine: s.NewEngine(), network: &lint.Network{}}
	w.latest.current, w.latest.end = context.WithCancelCause(s.ctx)
	w.start = sync.OnceFunc(func() { s.running.Go(w.run) })
	return w
}

// withoutLinks resolves as much of a path as exists.
func withoutLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if dir := filepath.Dir(name); dir != name {
		return filepath.Join(withoutLinks(dir), filepath.Base(name))
	}
	return name
}

func (w *workspace) nameOf(file uri.URI) (string, bool) {
	if !file.IsFile() {
		return "", false
	}
	name, err := filepath.Rel(w.root, withoutLinks(file.FsPath()))
	inside := err == nil && filepath.IsLocal(name) && name != "."
	name = filepath.ToSlash(name)
	return name, inside && !slices.Contains(strings.Split(name, "/"), ".git")
}

// acquire gives the latest state. Its caller ends with users.Done.
func (w *workspace) acquire() *state {
	w.changing.Lock()
	defer w.changing.Unlock()
	w.latest.users.Add(1)
	return w.latest
}

// advance replaces the latest state by a changed copy, which cancels its check.
func (w *workspace) advance(why error, change func(next *state)) {
	w.changing.Lock()
	defer w.changing.Unlock()
	old := w.latest
	next := &state{
		workspace: w, number: old.number + 1, buffers: maps.Clone(old.buffers), touched: old.touched,
		engine: old.engine, network: old.network,
	}
	if next.number%changesPerEngine == 0 {
		next.engine, next.network = w.NewEngine(), &lint.Network{}
	}
	change(next)
	next.current, next.end = context.WithCancelCause(w.ctx)
	w.latest = next
	old.end(why)
	keepsEngine := next.engine == old.engine
	w.running.Go(func() { w.logError(old.close(keepsEngine)) })
}

// reload is for a change on disk. Downloads that have failed are tried again.
func (w *workspace) reload() {
	w.advance(errChanged, func(next *state) { next.network = &lint.Network{} })
}

// edit takes in a buffer that was opened or changed.
func (w *workspace) edit(name string, p params) {
	w.start()
	why, item := errTyped, p.TextDocument
	if p.ContentChanges == nil {
		why = errChanged
	}
	w.advance(why, func(next *state) {
		b, isOpen := next.buffers[name]
		if !isOpen || p.ContentChanges == nil {
			b = buffer{uri: item.URI, content: item.Text, charts: &chartsCache{}}
		}
		for _, change := range p.ContentChanges {
			b.content = change.Text
		}
		b.decrypted = yamlpos.Signed(w.onDisk(name)) && !yamlpos.Signed([]byte(b.content))
		b.version, b.edits = item.Version, b.edits+1
		next.buffers[name], next.touched = b, name
	})
}

// onDisk is empty for a file that cannot be read. If a cluster needs that file, a finding says so.
func (w *workspace) onDisk(name string) []byte {
	file := filepath.Join(w.root, filepath.FromSlash(name))
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > tree.MaxFileBytes {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	return data
}

// run checks each state that lasts long enough, until the server ends.
func (w *workspace) run() {
	disk := &watcher{root: w.root}
	_, err := disk.changed(w.ctx) // Before the first check, so that no change falls between the two.
	w.logError(err)
	w.running.Go(func() { disk.watch(w.ctx, w.reload, w.logError) })
	for w.ctx.Err() == nil {
		st := w.acquire()
		err := guarded(func() error {
			if !wait(st.current, typingPause) {
				return nil
			}
			st.publish(st.report(st.current))
			if _, isOpen := st.buffers[st.touched]; !isOpen || !wait(st.current, restingPause) {
				return nil
			}
			_, err := st.chartsOf(st.current, st.touched)
			return err
		})
		if st.current.Err() == nil {
			w.logError(err)
		}
		st.users.Done()
		<-st.current.Done()
	}
}

// wait reports false if ctx ends first.
func wait(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

func (st *state) close(keepsEngine bool) (err error) {
	st.users.Wait()
	if st.session != nil {
		err = st.session.Close()
	}
	if !keepsEngine {
		err = errors.Join(err, st.engine.Close())
	}
	return err
}

// unsaved has the text of each buffer that gitlint would read if it were saved.
func (st *state) unsaved() map[string][]byte {
	files := map[string][]byte{}
	for name, b := range st.buffers {
		if !b.decrypted && len(b.content) <= tree.MaxFileBytes {
			files[name] = []byte(b.content)
		}
	}
	return files
}

func (st *state) open(ctx context.Context, unsaved map[string][]byte) (*lint.Session, error) {
	options := st.Lint
	options.Dir, options.Paths, options.Unsaved, options.Network = st.folders[0], st.folders, unsaved, st.network
	return st.engine.Open(ctx, options)
}

func (st *state) selection() lint.Selection {
	selection := st.Selection
	selection.Now = time.Now()
	return selection
}

// opened is the state's own session. It outlives the check, since a request may still use it.
func (st *state) opened() (*lint.Session, error) {
	st.opening.Do(func() { st.session, st.openErr = st.open(st.ctx, st.unsaved()) })
	return st.session, st.openErr
}

func (st *state) report(ctx context.Context) (*model.Report, error) {
	return st.reports.Do(ctx, struct{}{}, func() (*model.Report, error) {
		session, err := st.opened()
		if err != nil {
			return nil, err
		}
		return session.Check(ctx, st.selection())
	})
}

func (st *state) asked(ctx context.Context) (*lint.Asked, error) {
	return st.answers.Do(ctx, struct{}{}, func() (*lint.Asked, error) {
		session, err := st.opened()
		if err != nil {
			return nil, err
		}
		return session.Ask(ctx, st.selection())
	})
}

// textOf is a file as the editor shows it, or would.
func (st *state) textOf(name string) text {
	if b, isOpen := st.buffers[name]; isOpen {
		return newText(b.content)
	}
	data := st.onDisk(name)
	if !utf8.Valid(data) { // It may be UTF-16.
		return newText(strings.Join(yamlpos.Lines(data), "\n"))
	}
	return newText(strings.TrimPrefix(string(data), byteOrderMark))
}

func (st *state) uriOf(name string) uri.URI {
	if b, isOpen := st.buffers[name]; isOpen {
		return b.uri
	}
	return uri.File(filepath.Join(st.shownRoot, filepath.FromSlash(name)))
}

// locations turns positions into the editor's, and reads each file once.
type locations struct {
	*state
	texts map[string]text
}

func (st *state) locations() *locations { return &locations{st, map[string]text{}} }

// of reports false for what is no file of this repository: a folder, or a file of its fleet.
func (l *locations) of(at model.Position) (protocol.Location, bool) {
	if l.texts[at.File] == nil {
		info, err := os.Stat(filepath.Join(l.root, filepath.FromSlash(at.File)))
		if _, isOpen := l.buffers[at.File]; !isOpen && (err != nil || info.IsDir()) {
			return protocol.Location{}, false
		}
		l.texts[at.File] = l.textOf(at.File)
	}
	return protocol.Location{URI: l.uriOf(at.File), Range: l.texts[at.File].rangeOf(at)}, true
}
