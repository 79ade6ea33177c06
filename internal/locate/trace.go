package locate

import (
	"context"
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// Trace says where a field of a rendered object gets its value.
type Trace struct {
	// Line sets the field. Where no line of the repository does, it is the nearest one that leads to it.
	Line
	// Overrides are the lines that set the field too, and lose: the strongest first.
	Overrides []Line
	// ValuesKey is the key of a release's values that a render has shown to control the field, or nil.
	ValuesKey model.Path
	// Default is true where no layer of the release sets that key.
	Default bool
	// Uses is the line that spells a variable, where Line defines it.
	Uses *Line
	// Template is set for an object of a chart. It has a line where the field is hard-coded.
	Template *model.Template
}

// Line is a place in the repository.
type Line struct {
	model.Position
	// Excerpt is the line's text. It is empty where the line lies in a Secret, and is not masked otherwise.
	Excerpt string
	// Indirect is true where the line only leads to the field.
	Indirect bool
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
	return t.weigh(trace, object.Owner, setters), ctx.Err()
}

// TraceValue is Trace for a key of a release's values.
func (r Revision) TraceValue(ctx context.Context, owner *model.Owner, key model.Path) (Trace, error) {
	t := r.tracer(ctx)
	trace := Trace{Line: t.line(t.place(model.Place{Object: owner.Object, Values: key}), ""), ValuesKey: key}
	return t.weigh(trace, owner, t.valueWrites(owner, key)), ctx.Err()
}

// weigh sorts the places that set a field, the strongest first, into the one that wins and those that lose.
func (t *tracer) weigh(trace Trace, owner *model.Owner, setters []location) Trace {
	if key := trace.ValuesKey; key != nil {
		trace.Default = !slices.ContainsFunc(owner.Release.Layers, func(layer model.ValuesLayer) bool {
			_, decides := reach(layer.Values, key)
			return decides
		})
	}
	if trace.Default && len(setters) > 0 { // The chart is in the repository.
		trace.Line = t.line(setters[0], "")
	}
	for _, s := range setters {
		written, defined := t.line(s, ""), t.line(t.definition(s), "")
		switch wins := defined.File == trace.File && defined.Line == trace.Line.Line; {
		case wins && written != defined && trace.Uses == nil:
			trace.Uses = &written
		case !wins && !slices.Contains(trace.Overrides, written):
			trace.Overrides = append(trace.Overrides, written)
		}
	}
	return trace
}

// Declares finds the line at which an object begins, or else the one that brings it in.
func (r Revision) Declares(ctx context.Context, object *model.Object) (Trace, error) {
	t := r.tracer(ctx)
	trace := Trace{Line: t.line(t.field(object, nil), "")}
	if isFromChart(object) {
		trace.Template = templateOf(object)
	}
	return trace, ctx.Err()
}

// Defines finds the line that gives a variable its value. It is empty where the repository has none.
func (r Revision) Defines(ctx context.Context, variable model.Variable) Line {
	if variable.Holder == nil {
		return Line{}
	}
	t := r.tracer(ctx)
	return t.line(t.field(variable.Holder, variable.Path), "")
}

// lineOf is the line of a place.
func (t *tracer) lineOf(at model.Place) Line {
	a := t.find(at)
	return t.line(a.location, a.text)
}

// find is place, but probes the chart for a field that its templates write.
func (t *tracer) find(at model.Place) *advice {
	a := t.newAdvice(model.Verdict{At: at})
	if t.isChartField(at) && !at.Object.FromCRDFolder {
		a.pointIntoChart(t.probeField(at))
	}
	return a
}

func (t *tracer) line(s location, text string) Line {
	line := Line{Position: t.position(s, text), Indirect: !s.isExact()}
	if t.shows(s, line.Line) {
		line.Excerpt = t.file(s.file).line(line.Line)
	}
	return line
}

// writes lists each place in an object's writers that spells a field, the last writer's first.
func (t *tracer) writes(object *model.Object, field model.Path) []location {
	h := t.history(object)
	var found []location
	for last := len(h.writers) - 1; last > outside; last-- {
		for _, at := range t.spelledBy(h, last)(field) {
			if s := t.resolve(h.writers[last], at); s.isExact() {
				found = append(found, s.through(object, field))
			}
		}
	}
	return found
}

// valueWrites lists each place in the repository that sets a key of a release's values, the strongest first.
func (t *tracer) valueWrites(owner *model.Owner, key model.Path) []location {
	var found []location
	add := func(s location) {
		if t.file(s.file).exists && s.isExact() {
			found = append(found, s)
		}
	}
	if len(key) == 0 {
		return nil
	}
	for _, layer := range slices.Backward(layersFor(owner.Release, key)) {
		switch _, sets := key.Get(layer.Values); {
		case !sets:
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
