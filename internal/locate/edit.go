package locate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// editFields carries out a remedy where the repository's own YAML spells the fields.
func (t *tracer) editFields(a *placement, v model.Verdict) {
	object, settings := v.At.Object, wanted(v)
	a.fix.Description = joined(v.Help, sizesNote(v.Remedy))
	if v.Help == "" {
		a.fix.Description = joined("set "+spellFields(settings, object, v.At.Path), sizesNote(v.Remedy))
	}
	for _, setting := range settings {
		s, action := t.field(object, setting.Path), model.SetField
		now, present := setting.Path.Get(object.Manifest)
		if !present && s.indirect && !t.isForeign(object, setting.Path) && len(v.Remedy.Set) > 0 {
			a.location = s // A patch has removed the field.
		}
		if v.Remedy.Flag != "" && len(v.Remedy.Set) == 0 {
			s, action = t.field(object, setting.Path[:len(setting.Path)-1]), model.AppendItem
		} else if present && len(s.rest) == 0 && !model.IsCollection(now) && !s.textual && !sameScalar(s.node, now) {
			s = s.asIndirect() // Something that was not traced has the last word.
		}
		if !t.edit(a, s, action, setting.Value) {
			a.fix.Edits = nil
			return
		}
	}
	if len(a.fix.Edits) > 0 && a.fix.Edits[0].File == object.File && t.files.get(object.File).generated() {
		t.patchBeside(a, object, settings)
	}
}

func sameScalar(node *yamlpos.Node, rendered any) bool {
	return sameValue(node.Value(), rendered) || node.Text() == fmt.Sprint(rendered)
}

// wanted spells a remedy as fields of the object. A flag is one more of the container's arguments.
func wanted(v model.Verdict) []model.Setting {
	if v.Remedy == nil {
		return nil
	}
	if v.Remedy.Flag == "" || len(v.Remedy.Set) > 0 {
		return v.Remedy.Set
	}
	list := v.At.Path.With("args")
	arguments, present := list.Get(v.At.Object.Manifest)
	if command, hasCommand := v.At.Path.With("command").Get(v.At.Object.Manifest); hasCommand && !present {
		list, arguments = v.At.Path.With("command"), command
	}
	return []model.Setting{{Path: list.With(len(model.List(arguments))), Value: v.Remedy.Flag + "=" + v.Remedy.FlagValue}}
}

// editValues sets values keys, each in the layer that has it. keep is set only where it is missing.
func (t *tracer) editValues(a *placement, release *model.Release, helmRelease *model.Object, keep, set []model.Setting) {
	for i, setting := range slices.Concat(keep, set) {
		key, action := setting.Path, model.SetField
		if i < len(keep) {
			action = model.EnsureField
		}
		a.carries(model.Place{Object: helmRelease, Path: valuesField(key)})
		s := t.value(release, helmRelease, key)
		if _, isItem := key[len(key)-1].(int); isItem && len(s.rest) > 0 && len(keep) == 0 || isItem && isNewItem(keep, key) {
			s, action = t.value(release, helmRelease, key[:len(key)-1]), model.AppendItem
		}
		if !t.edit(a, s, action, setting.Value) {
			a.fix.Edits = nil
			return
		}
	}
}

func isNewItem(keep []model.Setting, key model.Path) bool {
	return slices.ContainsFunc(keep, func(list model.Setting) bool {
		return slices.Equal(list.Path.With(len(model.List(list.Value))), key)
	})
}

// edit adds the edit that puts a value at a location, and reports whether there is one.
func (t *tracer) edit(a *placement, s location, action model.Action, value any) bool {
	s = t.definition(s)
	if s.indirect || t.files.get(s.file).signed() || s.node == nil && s.span.Line == 0 {
		return false
	}
	written := t.written(s)
	if match := wholeVariable.FindStringSubmatchIndex(written); match != nil && match[5] > 0 && !model.IsCollection(value) && len(s.rest) == 0 {
		value = written[:match[5]] + fmt.Sprint(value) + "}"
	} else if strings.Contains(written, "${") || s.textual && (model.IsCollection(value) || len(s.rest) > 0 || action != model.SetField) {
		return false
	}
	if s.textual {
		value = s.prefix + fmt.Sprint(value)
	}
	a.carries(s.carriers...)
	a.hidden = a.hidden || !t.shows(s, t.position(s, "").Line)
	if s.node == nil {
		a.fix.Edits = append(a.fix.Edits, model.Edit{
			File: s.file, Action: model.ReplaceText, Line: s.span.Line, Column: s.span.Column, Old: written, Value: fmt.Sprint(value),
		})
		return true
	}
	encoded, err := encode(value)
	if err == nil {
		a.fix.Edits = append(a.fix.Edits, model.Edit{File: s.file, Action: action, At: append(s.node.Address(), s.rest.Steps()...), Value: encoded})
	}
	return err == nil
}

func encode(value any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// maxPreviews bounds the previews in one YAML document, since each parses all of it again.
const maxPreviews = 20

type documentID struct {
	file  string
	index int
}

// preview shows the edits as changed lines. Edits that cannot be made are not offered.
func (t *tracer) preview(a *placement) {
	if len(a.fix.Edits) == 0 {
		return
	}
	byFile := map[string][]model.Edit{}
	for _, edit := range a.fix.Edits {
		if t.files.get(edit.File).generated() {
			a.fix.Description = joined(a.fix.Description, edit.File+" is generated, so change what it is made from")
			a.fix.Edits = nil
			return
		}
		byFile[edit.File] = append(byFile[edit.File], edit)
	}
	if first := a.fix.Edits[0]; len(first.At) > 0 {
		document := documentID{first.File, first.At[0].Index}
		t.previews[document]++
		if t.previews[document] > maxPreviews {
			return
		}
	}
	var preview []model.Hunk
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		hunks, err := t.files.get(name).preview(byFile[name])
		if err != nil {
			a.fix.Edits = nil
			return
		}
		for _, hunk := range hunks {
			hunk.File = name
			preview = append(preview, hunk)
		}
	}
	if len(preview) == 0 {
		a.fix.Edits = nil
	}
	if !a.hidden {
		a.fix.Preview = preview
	}
}

func (f *file) preview(edits []model.Edit) ([]model.Hunk, error) {
	if edits[0].Action != model.ReplaceText && f.yaml() != nil {
		return f.yaml().Preview(edits)
	}
	edited, err := yamlpos.Apply(f.data, edits)
	return yamlpos.Compare(f.data, edited), err
}

// effects are the fields that a verdict's remedy asks for.
func effects(v model.Verdict) []model.Effect {
	object := v.At.Object
	if v.Remedy == nil || object == nil {
		return nil
	}
	at, inValues := v.At.Path, len(v.At.Values) > 0
	if inValues {
		at = valuesField(v.At.Values)
	}
	var places []model.Place
	for _, setting := range v.Remedy.Set {
		if inValues {
			setting.Path = valuesField(setting.Path)
		}
		places = append(places, model.Place{Object: object, Path: setting.Path})
	}
	if v.Remedy.Rename != "" && len(at) > 0 {
		places = append(places, bothNames(model.Place{Object: object, Path: at}, v.Remedy.Rename)...)
	}
	var found []model.Effect
	for _, place := range places {
		effect := model.EffectOn(place.Object, place.Path)
		effect.Below = true
		found = append(found, effect)
	}
	if v.Remedy.Flag != "" {
		effect := model.EffectOn(object, v.At.Path)
		effect.Flag = v.Remedy.Flag
		found = append(found, effect)
	}
	return found
}

// carries notes the fields through which an edit reaches the finding's own.
func (a *placement) carries(places ...model.Place) {
	for _, place := range places {
		a.fix.Effects = append(a.fix.Effects, model.EffectOn(place.Object, place.Path))
	}
}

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
