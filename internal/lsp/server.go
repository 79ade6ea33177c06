// Package lsp is the language server. It lays an editor's unsaved text over the repository, and answers with what
// the engine and its queries say about the result.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/report"
)

// Options are the command line's.
type Options struct {
	// Lint.Dir is checked if the editor names no folder.
	Lint      lint.Options
	Selection lint.Selection
	NewEngine func() *lint.Engine
	Version   string
}

// ErrNoShutdown says that the editor asked the server to exit before it asked it to shut down.
var ErrNoShutdown = errors.New("exit without shutdown")

// server handles notifications one after the other, in the order in which they came. A request takes the state
// that those before it have left, and then runs beside whatever follows.
type server struct {
	Options
	// ctx ends with the server.
	ctx    context.Context
	exit   context.CancelCauseFunc
	client protocol.Client
	// running has every goroutine that uses an engine.
	running sync.WaitGroup

	// mu is held while a message is taken in.
	mu         sync.Mutex
	workspaces []*workspace
	// started and stopped are set by the requests initialize and shutdown.
	started, stopped bool
}

// Serve talks to one editor, until that says exit or closes the input.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{Options: options}
	s.ctx, s.exit = context.WithCancelCause(ctx)
	conn := jsonrpc2.NewConn(jsonrpc2.NewStream(pipes{io.NopCloser(in), out}), jsonrpc2.WithCodec(codec{}))
	s.client = protocol.ClientDispatcher(conn)
	handle := protocol.CancelHandler(s.handle)
	conn.Go(s.ctx, func(pooled context.Context, message *jsonrpc2.Request) (any, error) {
		// The library reuses a message's context, and one that is derived from it can then crash the process.
		return handle(context.WithValue(s.ctx, readOnKey{}, func() { jsonrpc2.Async(pooled) }), message)
	})
	select {
	case <-conn.Done():
		s.exit(conn.Err())
	case <-s.ctx.Done():
	}
	s.mu.Lock()
	workspaces := s.workspaces
	s.mu.Unlock()
	s.running.Wait()
	err := context.Cause(s.ctx)
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	for _, w := range workspaces {
		err = errors.Join(err, w.latest.close(false))
	}
	return err
}

// readOnKey holds the function that lets the next message in while a request is being answered.
type readOnKey struct{}

type pipes struct {
	io.ReadCloser
	io.Writer
}

type codec struct{}

func (codec) Marshal(value any) ([]byte, error)     { return protocol.Marshal(value) }
func (codec) Unmarshal(data []byte, into any) error { return protocol.Unmarshal(data, into) }

// params has what the server reads of any message. encoding/json decodes it, since the protocol's own decoder
// refuses a buffer that is not valid Unicode.
type params struct {
	RootURI          uri.URI
	WorkspaceFolders []protocol.WorkspaceFolder
	TextDocument     protocol.TextDocumentItem
	// ContentChanges each have the whole text, which is what initialize asks for.
	ContentChanges []struct{ Text string }
	Position       protocol.Position
	Range          protocol.Range
}

// handle only logs what goes wrong in a notification, since an error there would end the connection.
func (s *server) handle(ctx context.Context, message *jsonrpc2.Request) (result any, err error) {
	err = guarded(func() (err error) {
		var r *request
		if result, r, err = s.takeIn(message); r == nil {
			return err
		}
		defer s.running.Done()
		defer r.users.Done()
		if readOn, found := ctx.Value(readOnKey{}).(func()); found {
			readOn()
		}
		result, err = r.answer(ctx)
		return err
	})
	if !message.IsCall() {
		s.logError(err)
		err = nil
	}
	return result, err
}

// guarded turns a panic into an error, so that the next keystroke finds the server alive.
func guarded(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in gitlint (%T); please report it", cause) // The cause may quote a Secret.
		}
	}()
	return run()
}

// features answer the requests about a place in a file.
var features = map[string]func(request, context.Context) (any, error){
	protocol.MethodTextDocumentCompletion: request.complete,
	protocol.MethodTextDocumentHover:      request.hover,
	protocol.MethodTextDocumentDefinition: request.definition,
	protocol.MethodTextDocumentCodeAction: request.codeActions,
}

// request is a question about a file, in the state in which it was asked.
type request struct {
	*state
	params
	method, name string
	text         text
}

// takeIn deals with a message at once, unless it is a question about a file. That is left to be answered.
func (s *server) takeIn(message *jsonrpc2.Request) (result any, question *request, err error) {
	var p params
	if data := message.Params(); len(data) > 0 {
		if err := json.Unmarshal(data, &p); err != nil {
			return nil, nil, fmt.Errorf("%w: %w", jsonrpc2.ErrInvalidParams, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method := message.Method(); {
	case !message.IsCall():
		s.notified(method, p)
	case s.ctx.Err() != nil || s.stopped || s.started && method == protocol.MethodInitialize:
		err = jsonrpc2.ErrInvalidRequest
	case method == protocol.MethodInitialize:
		result = s.initialize(p)
	case !s.started:
		err = jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	case method == protocol.MethodShutdown:
		s.stopped = true
	case features[method] == nil:
		err = jsonrpc2.ErrMethodNotFound
	default:
		if w, name := s.workspaceOf(p.TextDocument.URI); w != nil {
			s.running.Add(1)
			question = &request{state: w.acquire(), params: p, method: method, name: name}
		}
	}
	return result, question, err
}

// answer gives up at the next keystroke, except on a completion, which the editor narrows as the user types on.
// A repository that cannot be rendered has no answers, and the findings say why.
func (r request) answer(ctx context.Context) (any, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.current, func() {
		if errors.Is(context.Cause(r.current), errTyped) && r.method != protocol.MethodTextDocumentCompletion {
			cancel(errTyped)
		}
	})()
	r.text = r.textOf(r.name)
	result, err := features[r.method](r, ctx)
	switch {
	case errors.Is(context.Cause(ctx), errTyped):
		return nil, protocol.ErrContentModified
	case ctx.Err() != nil:
		return nil, protocol.ErrRequestCancelled
	case err != nil:
		r.logError(err)
		result = nil
	}
	return result, nil
}

func (s *server) initialize(p params) *protocol.InitializeResult {
	s.started = true
	folders := []uri.URI{p.RootURI}
	if len(p.WorkspaceFolders) > 0 {
		folders = nil
	}
	for _, folder := range p.WorkspaceFolders {
		folders = append(folders, folder.URI)
	}
	for _, folder := range folders {
		dir := s.Lint.Dir
		if folder.IsFile() {
			dir = folder.FsPath()
		}
		s.logError(s.addFolder(dir))
	}
	yes := protocol.Boolean(true)
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "gitlint", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: yes,
			},
			CompletionProvider: &protocol.CompletionOptions{},
			HoverProvider:      yes, DefinitionProvider: yes, CodeActionProvider: yes,
		},
	}
}

// addFolder gives the folders of one repository one workspace.
func (s *server) addFolder(dir string) error {
	root, err := lint.Root(s.ctx, dir)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(s.workspaces, func(w *workspace) bool { return w.root == root }); at >= 0 {
		s.workspaces[at].folders = append(s.workspaces[at].folders, dir)
		return nil
	}
	s.workspaces = append(s.workspaces, newWorkspace(s, root, dir))
	// A repository inside another comes first.
	slices.SortFunc(s.workspaces, func(a, b *workspace) int { return len(b.root) - len(a.root) })
	return nil
}

// workspaceOf also gives the file's name from the root. It is nil for a file that lies in none.
func (s *server) workspaceOf(file uri.URI) (*workspace, string) {
	for _, w := range s.workspaces {
		if name, found := w.nameOf(file); found {
			return w, name
		}
	}
	return nil, ""
}

func (s *server) notified(method string, p params) {
	if s.ctx.Err() != nil {
		return
	}
	w, name := s.workspaceOf(p.TextDocument.URI)
	switch {
	case method == protocol.MethodExit && s.stopped:
		s.exit(nil)
	case method == protocol.MethodExit:
		s.exit(ErrNoShutdown)
	case method == protocol.MethodInitialized:
		for _, w := range s.workspaces {
			w.start()
		}
	case method == protocol.MethodWorkspaceDidChangeWatchedFiles || method == protocol.MethodTextDocumentDidSave:
		for _, w := range s.workspaces {
			w.reload()
		}
	case w == nil:
	case method == protocol.MethodTextDocumentDidOpen || method == protocol.MethodTextDocumentDidChange:
		w.edit(name, p)
	case method == protocol.MethodTextDocumentDidClose:
		w.advance(errChanged, func(next *state) { delete(next.buffers, name) })
	}
}

// logError writes to the editor's log, if there is an error.
func (s *server) logError(err error) {
	if err != nil {
		s.sent(s.client.LogMessage(s.ctx, &protocol.LogMessageParams{Type: protocol.MessageTypeError, Message: report.Lines(err.Error())}))
	}
}

// sent ends the server if the editor cannot be written to.
func (s *server) sent(err error) {
	if err != nil && !errors.Is(err, jsonrpc2.ErrClientClosing) {
		s.exit(err)
	}
}
