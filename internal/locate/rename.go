package locate

import (
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// rename points at a misspelt key, wherever it is written, and gives it its right name.
func (t *tracer) rename(a *placement, v model.Verdict) {
	object := v.At.Object
	switch {
	case len(v.At.Values) > 0:
		t.renameValue(a, v, t.releaseOf(object), object, v.At.Values)
	case len(v.At.Path) == 0:
	case isFromChart(object) && t.isForeign(object, v.At.Path):
		t.renameForChart(a, v)
	default:
		t.renameKey(a, v.At.Path, v.Remedy.Rename, func(field model.Path) location { return t.field(object, field) })
	}
}

func (t *tracer) renameValue(a *placement, v model.Verdict, release *model.Release, helmRelease *model.Object, key model.Path) {
	a.valuesKey = key
	a.carries(bothNames(model.Place{Object: helmRelease, Path: valuesField(key)}, v.Remedy.Rename)...)
	t.renameKey(a, key, v.Remedy.Rename, func(key model.Path) location { return t.value(release, helmRelease, key) })
}

// renameForChart looks among the release's values, which a chart may copy, and then in its templates.
func (t *tracer) renameForChart(a *placement, v model.Verdict) {
	owner, old := v.At.Object.Owner, v.At.Path.Last()
	own, at := t.beforePatches(v.At)
	key := t.chart(owner).Field(t.ctx, own, at, "").Key
	for len(key) > 0 && key.Last() != old {
		key = key[:len(key)-1]
	}
	if _, supplied := key.Get(owner.Release.Values); supplied && len(key) > 0 {
		t.renameValue(a, v, owner.Release, owner.Object, key)
		return
	}
	line := t.chart(owner).Line(t.ctx, own, at)
	if !line.Proved || !slices.Equal(line.Field, at) || !t.files.get(line.File).exists {
		v.Remedy = nil
		t.adviseChart(a, v)
		return
	}
	span := spanIn(line.Text, line.Number, line.Start, line.End)
	a.location, a.text = location{file: line.File, span: span, indirect: true, secret: own.Is("", "Secret")}, ""
	a.hidden, a.fix.Description = a.location.secret, joined(v.Help, needsVersion(owner))
	a.fix.Edits = []model.Edit{{File: line.File, Action: model.ReplaceText, Line: span.Line, Column: span.Column, Old: fmt.Sprint(old), Value: v.Remedy.Rename}}
}

// renameKey finds a field's key with find, which gives a field's last writer.
func (t *tracer) renameKey(a *placement, field model.Path, name string, find func(model.Path) location) {
	old, _ := field.Last().(string)
	s := find(field)
	if !s.node.HasKey(old) && len(s.rest) == 0 {
		// The value is an alias, which lies at its anchor.
		s = find(field[:len(field)-1])
		s.node = s.node.Entry(old)
	}
	encoded, err := encode(name)
	if err != nil || s.indirect || len(s.rest) > 0 || !s.node.HasKey(old) {
		return
	}
	s.isKey = true
	if a.location, a.text = s, ""; t.files.get(s.file).signed() {
		return
	}
	for _, carrier := range s.carriers {
		if carrier.Path.Last() == old {
			a.carries(bothNames(carrier, name)...)
		} else {
			a.carries(carrier)
		}
	}
	a.hidden = !t.shows(s, t.position(s, "").Line)
	a.fix.Edits = []model.Edit{{File: s.file, Action: model.RenameKey, At: s.node.Address(), Value: encoded}}
}

func bothNames(at model.Place, name string) []model.Place {
	return []model.Place{at, {Object: at.Object, Path: at.Path[:len(at.Path)-1].With(name)}}
}
