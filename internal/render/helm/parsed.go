package helm

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// parsedChart is a run of Helm's engine that has parsed a chart's templates, and now waits for calls.
//
// The engine parses every template for each render, which takes longer than running them. So a render gives it
// a stub in place of each template. The engine works out the order and each template's context as usual, and the
// stub has the waiting engine run the real template.
type parsedChart struct {
	files []*common.File
	// funcs and call are those of the render in progress.
	funcs templateFuncs
	call  templateCall
	// resume lets the engine do the call, and wait again.
	resume func() (struct{}, bool)
	stop   func()
	// err is set once the engine has ended, which it does when a template fails.
	err error
}

// templateCall asks for one template's output.
type templateCall struct {
	Name    string
	Context common.Values
	output  string
}

// Return takes the template's output.
func (c *templateCall) Return(output string) string {
	c.output = output
	return ""
}

const (
	// dispatcher is the one template that the waiting engine runs by itself. It fails at its end, to skip the others.
	dispatcher = `{{range .Values.calls}}{{.Return (include .Name .Context)}}{{end}}{{fail "stopped"}}`
	stub       = `{{range run .}}{{.}}{{end}}`
)

var workerParsed = cache.NewLRU[cache.Key, *parsedChart](8 << 20).OnDrop(func(p *parsedChart) { p.stop() })

// renderTemplates gives the files or the error that Helm's engine gives for a chart.
func renderTemplates(c *chart.Chart, values common.Values, funcs *templateFuncs) (map[string]string, error) {
	p := parsedFor(c)
	if p.err != nil {
		return nil, p.err
	}
	p.funcs = *funcs
	defer func() { *funcs, p.funcs, p.call = p.funcs, templateFuncs{}, templateCall{} }()
	stubs := engine.Engine{CustomTemplateFuncs: template.FuncMap{"run": p.run}}
	return stubs.RenderWithContext(context.Background(), withStubs(c), values)
}

// run yields the output of the template that a stub stands for. A function's error would get the stub's place
// added. An iterator can instead fail as text/template does, so Helm sees the real template's error alone.
func (p *parsedChart) run(context common.Values) iter.Seq[string] {
	return func(yield func(string) bool) {
		running, _ := context["Template"].(common.Values)
		p.call = templateCall{Name: model.Text(running["Name"]), Context: context}
		if p.resume(); p.err != nil {
			panic(template.ExecError{Name: p.call.Name, Err: p.err})
		}
		yield(p.call.output)
	}
}

func withStubs(c *chart.Chart) *chart.Chart {
	stubbed := copyChart(c)
	eachPart(stubbed, "", func(part *chart.Chart, _ string) {
		var stubs []*common.File
		for _, file := range part.Templates {
			if !isPartial(file.Name) {
				stubs = append(stubs, &common.File{Name: file.Name, Data: []byte(stub)})
			}
		}
		part.Templates = stubs
	})
	return stubbed
}

// parsedFor finds the engine that has a chart's templates, or starts one. Values decide which subcharts take part.
func parsedFor(c *chart.Chart) *parsedChart {
	var files []*common.File
	names := []string{c.Name(), c.Metadata.Version}
	eachPart(c, "", func(part *chart.Chart, prefix string) {
		files = append(files, part.Templates...)
		for _, file := range part.Templates {
			names = append(names, prefix+file.Name)
		}
	})
	key := cache.KeyOf(names...)
	if known, found := workerParsed.Get(key); found && known.err == nil && slices.Equal(known.files, files) {
		return known
	}
	p := &parsedChart{files: files}
	p.resume, p.stop = iter.Pull(func(wait func(struct{}) bool) { p.serve(withDispatcher(c, names), wait) })
	p.resume()
	workerParsed.Put(key, p, parsedSize(files))
	return p
}

// serve runs the engine until a template fails to parse or to run, or wait says to stop.
func (p *parsedChart) serve(c *chart.Chart, wait func(struct{}) bool) {
	calls := func(do func(*templateCall) bool) {
		defer p.noteFailure()
		for wait(struct{}{}) {
			if !do(&p.call) {
				return
			}
		}
	}
	values := common.Values{"Values": common.Values{"calls": calls}}
	_, err := engine.Engine{CustomTemplateFuncs: p.funcs.all()}.RenderWithContext(context.Background(), c, values)
	if p.err == nil {
		p.err = err
	}
}

// noteFailure takes a template's error on its way out of the dispatcher, before Helm rewrites it.
func (p *parsedChart) noteFailure() {
	cause := recover()
	if inDispatcher, is := cause.(template.ExecError); is {
		p.err = errors.Unwrap(inDispatcher.Err)
	}
	if cause != nil {
		panic(cause)
	}
}

// withDispatcher puts that template below all the others, because Helm runs the deepest first.
func withDispatcher(c *chart.Chart, names []string) *chart.Chart {
	depth := 0
	for _, name := range names {
		depth = max(depth, strings.Count(name, "/"))
	}
	file := &common.File{Name: "templates/" + strings.Repeat("-/", depth) + "dispatcher", Data: []byte(dispatcher)}
	with := *c
	with.Templates = append(slices.Clip(c.Templates), file)
	return &with
}

// parsedSize is about the room that templates take in the engine: their text twice, and a tree for each action.
func parsedSize(files []*common.File) (size int) {
	const actionBytes = 500
	for _, file := range files {
		size += 2*len(file.Data) + actionBytes*bytes.Count(file.Data, []byte("{{"))
	}
	return size
}
