package locate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/locate/probe"
	"github.com/gitlint/gitlint/internal/model"
)

// answerForChart is for a field that a chart's templates write, or fail to.
func (t *tracer) answerForChart(a *answer, v model.Verdict) {
	object, owner := v.At.Object, v.At.Object.Owner
	if object.FromCRDFolder {
		a.fix.Description = joined(v.Help, "it is in the chart's crds folder, which neither values nor post-renderers reach")
		return
	}
	chart := t.chart(owner)
	own, at, settings := t.beforePatches(v)
	var control probe.Control
	switch {
	case v.Remedy != nil && len(v.Remedy.Set) > 0:
		control = chart.Remedy(t.ctx, own, at, settings)
	case v.Remedy != nil && v.Remedy.Flag != "":
		control = chart.Flag(t.ctx, own, at, v.Remedy.Flag, v.Remedy.FlagValue)
	case len(at) > 0:
		control = chart.Field(t.ctx, own, at, v.At.Text)
	}
	if control.Outcome == probe.Found {
		t.answerWithKey(a, v, control)
		return
	}
	line := chart.Line(t.ctx, own, at)
	a.template = templateOf(object)
	if line.Template == object.Template {
		a.template.Line = line.Number
	}
	reason := verdictOn(control, line, v)
	if line.File == "" || !t.files.get(line.File).exists {
		a.location, a.text = t.chartChoice(owner).leadsOnly(), ""
		t.advisePostRenderer(a, v, reason)
		return
	}
	a.location = templateLocation(line, own)
	a.fix.Description = joined(v.Help, reason)
	if v.Remedy != nil && control.Outcome == probe.HardCoded {
		t.editTemplate(a, v, chart, own, settings)
	}
}

func (t *tracer) chart(owner *model.Owner) *probe.Chart {
	if t.charts[owner] == nil {
		t.charts[owner] = probe.New(t.rerenderer, owner)
	}
	return t.charts[owner]
}

// beforePatches spells a verdict for the object as its chart makes it.
func (t *tracer) beforePatches(v model.Verdict) (own *model.Object, at model.Path, settings []model.Setting) {
	object := v.At.Object
	copied := *object
	copied.Manifest = t.history(object).unpatched
	at, _ = v.At.Path.Align(object.Manifest, copied.Manifest)
	if v.Remedy != nil {
		settings = slices.Clone(wanted(v))
		for i, setting := range settings {
			settings[i].Path, _ = setting.Path.Align(object.Manifest, copied.Manifest)
		}
	}
	return &copied, at, settings
}

func (t *tracer) answerWithKey(a *answer, v model.Verdict, control probe.Control) {
	owner := v.At.Object.Owner
	a.location, a.text = t.definition(t.value(owner.Release, owner.Object, control.Key)), control.Text
	a.fix.ValuesKey = control.Key.String()
	if len(control.Set) == 0 {
		a.fix.Description = joined(v.Help, "the values key is "+a.fix.ValuesKey)
		return
	}
	a.fix.Description = joined(spellValues(control.Key, control.Set)+proviso(v.Help), guessed(v.Remedy))
	if v.Remedy.Flag != "" && len(control.Set[0].Path) == len(control.Key) {
		a.fix.Description = joined(a.fix.Description, "the ports that the chart declares for it follow")
	}
	t.editValues(a, owner.Release, owner.Object, control.Keep, control.Set)
}

// verdictOn says why a finding names no values key. It is empty where nothing is known.
func verdictOn(control probe.Control, line probe.Line, v model.Verdict) string {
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
	} else if _, isItem := lastStep(line.Field).(int); isItem {
		end = len(strings.TrimRight(line.Text, " \t"))
	}
	return location{file: line.File, span: spanIn(line.Text, line.Number, start, end), indirect: true, secret: object.Is("", "Secret")}
}

func lastStep(path model.Path) any {
	if len(path) == 0 {
		return nil
	}
	return path[len(path)-1]
}
