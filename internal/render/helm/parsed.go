package helm

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"path"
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

// renderTemplates gives the files or the error that Helm's engine gives for a chart. The one difference is that
// a file which includes itself meets Helm's limit on nesting one call sooner.
func renderTemplates(c *chart.Chart, values common.Values, funcs *templateFuncs) (map[string]string, error) {
	p := parsedFor(c)
	if p.err != nil {
		return nil, p.err
	}
	p.funcs = *funcs
	defer func() { *funcs, p.funcs, p.call = p.funcs, templateFuncs{}, templateCall{} }()
	defer putStubs(c)()
	return engine.Engine{CustomTemplateFuncs: template.FuncMap{"run": p.run}}.RenderWithContext(context.Background(), c, values)
}

// run yields the output of the template that a stub stands for. If it returned an error, text/template would add the
// stub's place to it. As an iterator it can panic with an ExecError, which reaches Helm as the real template gave it.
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

// putStubs works in place, since a copy of a chart would not name the files of an alias's subcharts as Helm does.
func putStubs(c *chart.Chart) (restore func()) {
	written := map[*chart.Chart][]*common.File{}
	eachPart(c, "", func(part *chart.Chart, _ string) { written[part] = part.Templates })
	for part, templates := range written {
		part.Templates = nil
		for _, file := range templates {
			if !isPartial(file.Name) {
				part.Templates = append(part.Templates, &common.File{Name: file.Name, Data: []byte(stub)})
			}
		}
	}
	return func() {
		for part, templates := range written {
			part.Templates = templates
		}
	}
}

// parsedFor finds the engine that has a chart's templates, or starts one. Values decide which subcharts take part.
func parsedFor(c *chart.Chart) *parsedChart {
	var files []*common.File
	var names []string
	eachPart(c, "", func(part *chart.Chart, _ string) {
		for _, file := range part.Templates {
			if isPartial(file.Name) || !strings.EqualFold(part.Metadata.Type, "library") {
				files, names = append(files, file), append(names, path.Join(part.ChartFullPath(), file.Name))
			}
		}
	})
	key := cache.KeyOf(append(names, c.Metadata.Version)...)
	if known, found := workerParsed.Get(key); found && known.err == nil && slices.Equal(known.files, files) {
		return known
	}
	p := &parsedChart{files: files}
	p.resume, p.stop = iter.Pull(func(wait func(struct{}) bool) { p.serve(flatChart(files, names), wait) })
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

// flatChart has templates under their full names and nothing else, so a waiting engine keeps no other file alive.
// The dispatcher lies below them all, because Helm runs the deepest first.
func flatChart(files []*common.File, names []string) *chart.Chart {
	flat, depth := &chart.Chart{Metadata: &chart.Metadata{}}, 0
	for i, name := range names {
		flat.Templates = append(flat.Templates, &common.File{Name: name, Data: files[i].Data})
		depth = max(depth, strings.Count(name, "/"))
	}
	flat.Templates = append(flat.Templates, &common.File{Name: strings.Repeat("-/", depth+1) + "dispatcher", Data: []byte(dispatcher)})
	return flat
}

// parsedSize is about the room that an engine takes: its functions and stack, the templates' text three times, and
// a tree for each action.
func parsedSize(files []*common.File) int {
	const engineBytes, actionBytes = 200 << 10, 500
	size := engineBytes
	for _, file := range files {
		size += 3*len(file.Data) + actionBytes*bytes.Count(file.Data, []byte("{{"))
	}
	return size
}
