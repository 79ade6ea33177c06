package lsp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/gitlint/gitlint/internal/cli"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/lsp"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// TestMain lets the test binary act as gitlint, for a real editor to start.
func TestMain(m *testing.M) {
	if os.Getenv("BE_GITLINT") != "" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Environ(), os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type object = map[string]any

type diagnostic struct {
	Range         protocol.Range
	Code, Message string
}

type published struct {
	URI         uri.URI
	Version     int
	Diagnostics []diagnostic
}

// editor is a client of a server in this process.
type editor struct {
	testing.TB
	dir      string
	conn     jsonrpc2.Conn
	served   chan error
	texts    map[string]string
	versions map[string]int

	mu       sync.Mutex
	files    map[uri.URI]published
	news     chan struct{}
	messages []string
}

func startEditor(t testing.TB, dir string) *editor {
	e := &editor{
		TB: t, dir: dir, served: make(chan error, 1), texts: map[string]string{}, versions: map[string]int{},
		files: map[uri.URI]published{}, news: make(chan struct{}, 1),
	}
	near, far := net.Pipe()
	cache := t.TempDir()
	newEngine := func() *lint.Engine { return lint.New(cache, func(string) string { return "" }) }
	go func() { e.served <- lsp.Serve(context.Background(), far, far, lsp.Options{NewEngine: newEngine}) }()
	e.conn = jsonrpc2.NewConn(jsonrpc2.NewStream(near))
	e.conn.Go(context.Background(), e.receive)
	t.Cleanup(func() {
		e.call("shutdown", nil, nil)
		e.notify("exit", nil)
		e.must(<-e.served)
		e.must(far.Close())
		for _, message := range e.messages {
			if strings.Contains(message, "a fault in gitlint") {
				t.Error(message)
			}
		}
	})
	e.call("initialize", object{"rootUri": uri.File(dir), "capabilities": object{}}, nil)
	e.notify("initialized", object{})
	return e
}

func (e *editor) receive(_ context.Context, message *jsonrpc2.Request) (any, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var p published
	err := json.Unmarshal(message.Params(), &p)
	if p.URI == "" {
		e.messages = append(e.messages, string(message.Params()))
	}
	e.files[p.URI] = p
	select {
	case e.news <- struct{}{}:
	default:
	}
	return nil, err
}

func (e *editor) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *editor) call(method string, params, result any) {
	e.Helper()
	var raw jsonrpc2.RawMessage
	_, err := e.conn.Call(context.Background(), method, params, &raw)
	e.must(err)
	if result != nil && len(raw) > 0 {
		e.must(json.Unmarshal(raw, result))
	}
}

func (e *editor) notify(method string, params any) {
	e.Helper()
	e.must(e.conn.Notify(context.Background(), method, params))
}

func (e *editor) uri(name string) uri.URI { return uri.File(filepath.Join(e.dir, name)) }

// text is a file as the editor has it.
func (e *editor) text(name string) string {
	if text, isOpen := e.texts[name]; isOpen {
		return text
	}
	data, err := os.ReadFile(filepath.Join(e.dir, name))
	e.must(err)
	return string(data)
}

// set opens or changes a buffer.
func (e *editor) set(name, text string) {
	e.Helper()
	_, isOpen := e.texts[name]
	e.texts[name] = text
	e.versions[name]++
	document := object{"uri": e.uri(name), "version": e.versions[name]}
	if isOpen {
		e.notify("textDocument/didChange", object{"textDocument": document, "contentChanges": []object{{"text": text}}})
		return
	}
	document["text"] = text
	e.notify("textDocument/didOpen", object{"textDocument": document})
}

func (e *editor) replace(name, old, with string) {
	e.Helper()
	if !strings.Contains(e.text(name), old) {
		e.Fatalf("%s lacks %q", name, old)
	}
	e.set(name, strings.Replace(e.text(name), old, with, 1))
}

func (e *editor) close(name string) {
	delete(e.texts, name)
	e.notify("textDocument/didClose", object{"textDocument": object{"uri": e.uri(name)}})
}

func (e *editor) write(files map[string]string) { sourcetest.Write(e, e.dir, files) }

// await waits until a file's findings, for its latest version, satisfy want.
func (e *editor) await(name string, want func([]diagnostic) bool) []diagnostic {
	e.Helper()
	_, isOpen := e.texts[name]
	for limit := time.After(time.Minute); ; {
		e.mu.Lock()
		p, found := e.files[e.uri(name)]
		seen := fmt.Sprint(e.files, e.messages)
		e.mu.Unlock()
		if found && (!isOpen || p.Version == e.versions[name]) && want(p.Diagnostics) {
			return p.Diagnostics
		}
		select {
		case <-e.news:
		case <-limit:
			e.Fatalf("%s does not get the findings that it should: %s", name, seen)
		}
	}
}

func anything([]diagnostic) bool { return true }
func none(all []diagnostic) bool { return len(all) == 0 }

func saying(text string) func([]diagnostic) bool {
	return func(all []diagnostic) bool {
		return slices.ContainsFunc(all, func(d diagnostic) bool { return strings.Contains(d.Code+" "+d.Message, text) })
	}
}

// at is the place of the ‸ in a part of a file.
func (e *editor) at(name, marked string) object {
	e.Helper()
	before, after, _ := strings.Cut(marked, "‸")
	start := strings.Index(e.text(name), before+after)
	if start < 0 {
		e.Fatalf("%s lacks %q", name, marked)
	}
	lines := strings.Split(e.text(name)[:start]+before, "\n")
	position := object{"line": len(lines) - 1, "character": len(utf16.Encode([]rune(lines[len(lines)-1])))}
	return object{"textDocument": object{"uri": e.uri(name)}, "position": position}
}

// offset finds a position in a text.
func offset(text string, at protocol.Position) int {
	lines := strings.SplitAfter(text, "\n")
	return len(strings.Join(lines[:at.Line], "") + string(utf16.Decode(utf16.Encode([]rune(lines[at.Line]))[:at.Character])))
}

func applied(text string, edits ...protocol.TextEdit) string {
	for _, edit := range slices.Backward(edits) {
		text = text[:offset(text, edit.Range.Start)] + edit.NewText + text[offset(text, edit.Range.End):]
	}
	return text
}

type item struct {
	Label         string
	Documentation struct{ Value string }
	TextEdit      protocol.TextEdit
}

func (e *editor) complete(name, marked string) (labels string, items map[string]item) {
	e.Helper()
	var list struct{ Items []item }
	e.call("textDocument/completion", e.at(name, marked), &list)
	items = map[string]item{}
	for _, item := range list.Items {
		labels, items[item.Label] = strings.TrimSpace(labels+" "+item.Label), item
	}
	return labels, items
}

func (e *editor) hover(name, marked string) string {
	e.Helper()
	var hover struct{ Contents struct{ Value string } }
	e.call("textDocument/hover", e.at(name, marked), &hover)
	return hover.Contents.Value
}

// definition spells each target as FILE:LINE.
func (e *editor) definition(name, marked string) string {
	e.Helper()
	var locations []protocol.Location
	e.call("textDocument/definition", e.at(name, marked), &locations)
	var targets []string
	for _, l := range locations {
		targets = append(targets, fmt.Sprint(strings.TrimPrefix(l.URI.FsPath(), e.dir+"/"), ":", l.Range.Start.Line+1))
	}
	return strings.Join(targets, " ")
}

// fix applies the one code action of a finding.
func (e *editor) fix(name string, d diagnostic) {
	e.Helper()
	var actions []struct {
		Title string
		Edit  struct {
			Changes map[string][]protocol.TextEdit
		}
	}
	e.call("textDocument/codeAction", object{"textDocument": object{"uri": e.uri(name)}, "range": d.Range}, &actions)
	if len(actions) != 1 || actions[0].Title == "" {
		e.Fatalf("the actions for %v are %v", d, actions)
	}
	for file, edits := range actions[0].Edit.Changes {
		name := strings.TrimPrefix(uri.URI(file).FsPath(), e.dir+"/")
		e.set(name, applied(e.text(name), edits...))
	}
}
