package locate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/locate/probe"
	"github.com/gitlint/gitlint/internal/model"
)

// isChartField reports whether a chart's templates write a field, or fail to, and no post-renderer does.
func (t *tracer) isChartField(at model.Place) bool {
	return isFromChart(at.Object) && at.File == "" && len(at.Values) == 0 &&
		t.isForeign(at.Object, t.lastChanged(at.Object, at.Path))
}

// adviseChart is for a field that a chart's templates write, or fail to.
func (a *advice) adviseChart() {
	object, owner := a.At.Object, a.At.Object.Owner
	if object.FromCRDFolder {
		a.fix.Description = joined(a.Help,
			"it is in the chart's crds folder, which neither values nor post-renderers reach")
		return
	}
	own, at := a.beforePatches(a.At)
	var settings []model.Setting
	for _, setting := range wanted(a.Verdict) {
		setting.Path, _ = setting.Path.Align(object.Manifest, own.Manifest)
		settings = append(settings, setting)
	}
	var control probe.Control
	switch {
	case a.Remedy != nil && len(a.Remedy.Set) > 0:
		control = a.chart(owner).Remedy(a.ctx, own, at, settings)
	case a.Remedy != nil && a.Remedy.Flag != "":
		control = a.chart(owner).Flag(a.ctx, own, at, a.Remedy.Flag, a.Remedy.FlagValue)
	default:
		control = a.probeField(a.At)
	}
	switch line := a.pointIntoChart(control); {
	case control.Outcome == probe.Found:
		a.adviseKey(control)
	case !a.file(line.File).exists:
		a.advisePostRenderer(whyNoKey(control, line, a.Verdict))
	default:
		a.fix.Description = joined(a.Help, whyNoKey(control, line, a.Verdict))
		if a.Remedy != nil && control.Outcome == probe.HardCoded {
			a.editTemplate(own, settings)
		}
	}
}

// probeField looks for the values key that controls a field.
func (t *tracer) probeField(at model.Place) probe.Control {
	own, field := t.beforePatches(at)
	if len(field) == 0 {
		return probe.Control{}
	}
	return t.chart(own.Owner).Field(t.ctx, own, field, at.Text)
}

// pointIntoChart points at the values key that a probe found. Without one, it returns the template's
// line, and points there or, for a chart from elsewhere, at the line that picks the chart.
func (a *advice) pointIntoChart(control probe.Control) probe.Line {
	owner := a.At.Object.Owner
	if control.Outcome == probe.Found {
		a.location, a.text = a.definition(a.value(owner, control.Key)), control.Text
		a.valuesKey = control.Key
		return probe.Line{}
	}
	own, field := a.beforePatches(a.At)
	line := a.chart(owner).Line(a.ctx, own, field)
	a.template = templateOf(own)
	if line.Template == own.Template {
		a.template.Line = line.Number
	}
	if a.file(line.File).exists {
		a.location = templateLocation(line, own)
	} else {
		a.location, a.text = a.chartChoice(owner).asIndirect(), ""
	}
	return line
}

func (t *tracer) chart(owner *model.Owner) *probe.Chart {
	if t.charts[owner] == nil {
		t.charts[owner] = probe.New(t.rerenderer, owner)
	}
	return t.charts[owner]
}

// beforePatches gives an object as its chart makes it, and a field's path there.
func (t *tracer) beforePatches(at model.Place) (*model.Object, model.Path) {
	own := *at.Object
	own.Manifest = t.history(at.Object).unpatched
	field, _ := at.Path.Align(at.Object.Manifest, own.Manifest)
	return &own, field
}

func (a *advice) adviseKey(control probe.Control) {
	if len(control.Set) == 0 {
		a.fix.Description = joined(a.Help, "the values key is "+control.Key.String())
		return
	}
	a.fix.Description = joined(spellValues(control.Key, control.Set)+condition(a.Help), sizesNote(a.Remedy))
	if a.Remedy.Flag != "" && len(control.Set[0].Path) == len(control.Key) {
		a.fix.Description = joined(a.fix.Description, "the ports that the chart declares for it follow")
	}
	a.editValues(a.At.Object.Owner, control.Keep, control.Set)
}

// whyNoKey says why a finding names no values key. It is empty where nothing is known.
func whyNoKey(control probe.Control, line probe.Line, v model.Verdict) string {
	where := fmt.Sprintf("%s:%d", line.Template, line.Number)
	_, present := v.At.Path.Get(v.At.Object.Manifest)
	switch {
	case control.Outcome == probe.NotFound && control.Why != "":
		return "the values key was not found (" + control.Why + ")"
	case control.Outcome == probe.NotFound, v.Remedy == nil && slices.Equal(v.At.Path, model.PathOf("metadata", "name")):
		return ""
	case v.Remedy != nil && v.Remedy.Flag != "":
		return "the arguments are hard-coded in " + where + ", and no value adds " + v.Remedy.Flag
	case !present || v.Remedy != nil && len(v.Remedy.Set) > 0 && !slices.Equal(v.Remedy.Set[0].Path, v.At.Path):
		return "no value sets this: it is hard-coded in " + where
	}
	return "no value changes this: it is hard-coded in " + where
}

// templateLocation marks a literal value where the line has one, and else the key.
func templateLocation(line probe.Line, object *model.Object) location {
	start, end := line.Start, line.End
	if from, to, isLiteral := literal(line, object); isLiteral {
		start, end = from, to
	} else if model.IsIndex(line.Field.Last()) {
		end = len(strings.TrimRight(line.Text, " \t"))
	}
	return inTemplate(line.File, spanIn(line.Text, line.Number, start, end), object)
}

func joined(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}

func sizesNote(remedy *model.Remedy) string {
	if remedy == nil || !remedy.StartingPoints {
		return ""
	}
	return "the sizes are starting points"
}

// condition is the clause that ends a rule's advice, such as ", if the hook is safe to run twice".
// It must stay where a values key replaces the advice.
func condition(help string) string {
	if at := strings.LastIndex(help, ", if "); at >= 0 {
		return help[at:]
	}
	return ""
}

// spellFields is "resources.limits.cpu to 1 and …", with each path cut down to what lies in the container.
func spellFields(settings []model.Setting, object *model.Object, at model.Path) string {
	var parts []string
	for _, setting := range settings {
		parts = append(parts, fmt.Sprintf("%s to %v", shortName(setting.Path, object, at), setting.Value))
	}
	return model.Enumerate(parts)
}

func shortName(field model.Path, object *model.Object, at model.Path) string {
	for i := min(len(at), len(field)-1); i > 0; i-- {
		if model.IsIndex(field[i-1]) {
			return field[i:].String()
		}
	}
	return field.In(object.Manifest)
}

// spellValues is "set a.b to 1", "add x to a.b", or "under a, set b to 1 and c to 2".
func spellValues(key model.Path, settings []model.Setting) string {
	if first := settings[0]; len(settings) == 1 && len(first.Path) == len(key)+1 && model.IsIndex(first.Path.Last()) {
		return fmt.Sprintf("add %v to %s", first.Value, key)
	}
	under, lead := 0, ""
	isOutside := func(s model.Setting) bool { return len(s.Path) <= len(key) || !s.Path.HasPrefix(key) }
	if len(settings) > 1 && !slices.ContainsFunc(settings, isOutside) {
		under, lead = len(key), fmt.Sprintf("under %s, ", key)
	}
	var parts []string
	for _, setting := range settings {
		parts = append(parts, fmt.Sprintf("%s to %v", setting.Path[under:], setting.Value))
	}
	return lead + "set " + model.Enumerate(parts)
}

// literal finds a field's value where a template's line spells it after the key.
func literal(line probe.Line, object *model.Object) (start, end int, found bool) {
	value, _ := line.Field.Get(object.Manifest)
	if value == nil || model.IsCollection(value) {
		return 0, 0, false
	}
	rest := strings.TrimLeft(line.Text[line.End:], `"': `)
	after, spelt := strings.CutPrefix(rest, fmt.Sprint(value))
	start = len(line.Text) - len(rest)
	return start, len(line.Text) - len(after), spelt && (after == "" || strings.ContainsAny(after[:1], `"' ,}`))
}

// editTemplate carries out a remedy in a chart of the repository.
func (a *advice) editTemplate(object *model.Object, settings []model.Setting) {
	a.fix.Description = joined(a.fix.Description, sizesNote(a.Remedy), needsVersion(object.Owner))
	a.hidden = a.location.secret
	for _, addition := range byParent(settings, object.Manifest) {
		line := a.chart(object.Owner).Line(a.ctx, object, addition.Path)
		edit, possible := a.templateEdit(line, object, addition)
		if !possible || !line.Proved || line.File == "" || !slices.Equal(line.Field, addition.Path) {
			a.fix.Edits = nil
			return
		}
		a.fix.Edits = append(a.fix.Edits, edit)
	}
}

func needsVersion(owner *model.Owner) string {
	if owner.Release.Chart.Revisioned {
		return ""
	}
	return "Flux takes the changed template only with a new version in Chart.yaml"
}

// byParent gathers the missing fields under their nearest parents, and leaves the others as they are.
func byParent(settings []model.Setting, manifest map[string]any) []model.Setting {
	var gathered []model.Setting
	for _, setting := range settings {
		depth := len(setting.Path)
		for value, _ := setting.Path.Get(manifest); value == nil && depth > 0; value, _ = setting.Path[:depth].Get(manifest) {
			depth--
		}
		parent, rest := setting.Path[:depth], model.Path{""}.With(setting.Path[depth:]...)
		at := slices.IndexFunc(gathered, func(other model.Setting) bool { return slices.Equal(other.Path, parent) })
		if at < 0 {
			at, gathered = len(gathered), append(gathered, model.Setting{Path: parent})
		}
		gathered[at].Value = model.Set(map[string]any{"": gathered[at].Value}, rest, setting.Value)[""]
	}
	return gathered
}

// templateEdit replaces a literal, or adds lines below the one that starts a mapping or a list.
func (t *tracer) templateEdit(line probe.Line, object *model.Object, change model.Setting) (model.Edit, bool) {
	replace := func(start, end int, text string) model.Edit {
		return replaceText(line.File, spanIn(line.Text, line.Number, start, end), line.Text[start:end], text)
	}
	if !model.IsCollection(change.Value) {
		start, end, isLiteral := literal(line, object)
		return replace(start, end, fmt.Sprint(change.Value)), isLiteral
	}
	f, end := t.file(line.File), len(line.Text)
	indent, start := line.Start, end
	switch rest, _, _ := strings.Cut(line.Text[line.End:], " #"); {
	case strings.Trim(line.Text[:line.Start], " -") != "":
		return model.Edit{}, false
	case model.IsIndex(line.Field.Last()):
	case strings.TrimSpace(rest) == ": {}":
		indent, start, end = indent+2, line.End+1, line.End+len(rest)
	case strings.TrimSpace(rest) == ":" && model.Map(change.Value) != nil:
		next := f.line(line.Number + 1)
		if indent += 2; !strings.Contains(next, "{{") || strings.Contains(next, ": ") {
			indent = max(len(next)-len(strings.TrimLeft(next, " ")), line.Start+1)
		}
	case strings.TrimSpace(rest) == ":" && strings.HasPrefix(strings.TrimSpace(f.line(line.Number+1)), "- -"):
		// A flag can go in front of other flags, but not in front of a command.
		indent = strings.IndexByte(f.line(line.Number+1), '-')
	default:
		return model.Edit{}, false
	}
	block, err := blockOf(change.Value, indent)
	return replace(start, end, "\n"+strings.Repeat(" ", indent)+block), err == nil
}
