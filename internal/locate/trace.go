package locate

import (
	"context"
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// Trace says where a field of a rendered object gets its value.
type Trace struct {
	// Line sets the field. Where no line of the repository does, it is the nearest one that leads to it.
	Line
	// Overrides are the lines that set the field too, and lose: the strongest first.
	Overrides []Line
	// ValuesKey is the key of a release's values that a render has shown to control the field, or nil.
	ValuesKey model.Path
	// Template is set for an object of a chart. It has a line where the field is hard-coded.
	Template *model.Template
}

// Line is a place in the repository.
type Line struct {
	model.Position
	// Excerpt is the line's text. It is empty where the line lies in a Secret, and is not masked otherwise.
	Excerpt string
}

// Trace follows a field of one of the cluster's objects back to the repository. The field need not exist.
func (r Revision) Trace(ctx context.Context, object *model.Object, field model.Path) (Trace, error) {
	t, at := r.tracer(ctx), model.Place{Object: object, Path: field}
	a := t.find(at)
	trace := Trace{Line: t.line(a.location, a.text), ValuesKey: a.valuesKey, Template: a.template}
	setters := t.writes(object, field)
	if isFromChart(object) {
		if trace.Template == nil {
			trace.Template = templateOf(object)
		}
		key := a.valuesKey
		if !t.isForeign(object, field) { // A post-renderer overrides what the values give.
			key = t.probeField(at).Key
		}
		setters = append(setters, t.valueWrites(object.Owner, key)...)
	}
	for _, s := range setters {
		line := t.line(t.definition(s), "")
		if line.Position != trace.Position && !slices.Contains(trace.Overrides, line) {
			trace.Overrides = append(trace.Overrides, line)
		}
	}
	return trace, ctx.Err()
}

// lineOf is the line of a place, in whichever revision r is.
func (r Revision) lineOf(ctx context.Context, at model.Place) (Line, error) {
	at.InBase = false
	t := r.tracer(ctx)
	a := t.find(at)
	return t.line(a.location, a.text), ctx.Err()
}

// find is place, but probes the chart for a field that its templates write.
func (t *tracer) find(at model.Place) placement {
	a := placement{location: t.place(at), text: at.Text}
	if t.isChartField(at) && !at.Object.FromCRDFolder {
		t.pointIntoChart(&a, at, t.probeField(at))
	}
	return a
}

func (t *tracer) line(s location, text string) Line {
	line := Line{Position: t.position(s, text)}
	if t.shows(s, line.Line) {
		line.Excerpt = t.files.get(s.file).line(line.Line)
	}
	return line
}

// writes lists each place in an object's writers that spells a field, the last writer's first.
func (t *tracer) writes(object *model.Object, field model.Path) []location {
	h := t.history(object)
	var found []location
	add := func(w writer, at model.Path) {
		if s := t.resolve(w, at); !s.indirect && len(s.rest) == 0 {
			found = append(found, s.through(object, field))
		}
	}
	for last := len(h.writers) - 1; last > outside; last-- {
		w := h.writers[last]
		if w.Kind == model.WriterSettings {
			for _, setting := range kustomization.SettingsFor(w.content, object, field) {
				add(w, setting)
			}
			continue
		}
		written, rest := t.replayThrough(h, last).find(object.Manifest, field)
		if len(rest) == 0 && written.origin.writer == last && !written.origin.indirect {
			add(w, written.origin.path)
		}
	}
	return found
}

// valueWrites lists each place in the repository that sets a key of a release's values, the strongest first.
func (t *tracer) valueWrites(owner *model.Owner, key model.Path) []location {
	var found []location
	add := func(s location) {
		if t.files.get(s.file).exists && !s.indirect && len(s.rest) == 0 {
			found = append(found, s)
		}
	}
	if len(key) == 0 {
		return nil
	}
	for _, layer := range slices.Backward(owner.Release.Layers) {
		switch _, sets := key.Get(layer.Values); {
		case !sets || layer.File == "" && layer.Holder == nil:
		case layer.Holder == owner.Object:
			found = append(found, t.writes(owner.Object, valuesField(key))...)
		default:
			add(t.inLayer(layer, owner.Object, key))
		}
	}
	if dir := owner.Release.Chart.Dir; dir != "" {
		add(t.inside(location{file: path.Join(dir, "values.yaml")}, 0).below(key))
	}
	return found
}
