package locate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// editFields carries out a remedy where the repository's own YAML spells the fields.
func (a *advice) editFields() {
	object, settings := a.At.Object, wanted(a.Verdict)
	a.fix.Description = joined(a.Help, sizesNote(a.Remedy))
	if a.Help == "" {
		a.fix.Description = joined("set "+spellFields(settings, object, a.At.Path), sizesNote(a.Remedy))
	}
	for _, setting := range settings {
		s, action := a.field(object, setting.Path), model.SetField
		now, present := setting.Path.Get(object.Manifest)
		if !present && s.indirect && !a.isForeign(object, setting.Path) && len(a.Remedy.Set) > 0 {
			a.location = s // A patch has removed the field.
		}
		if a.Remedy.Flag != "" && len(a.Remedy.Set) == 0 {
			s, action = a.field(object, setting.Path[:len(setting.Path)-1]), model.AppendItem
		} else if present && len(s.rest) == 0 && !model.IsCollection(now) && !s.textual && !sameScalar(s.node, now) {
			s = s.asIndirect() // Something that was not traced has the last word.
		}
		if !a.edit(s, action, setting.Value) {
			a.fix.Edits = nil
			return
		}
	}
	if len(a.fix.Edits) > 0 && a.fix.Edits[0].File == object.File && a.file(object.File).generated() {
		a.patchBeside(settings)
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
func (a *advice) editValues(owner *model.Owner, keep, set []model.Setting) {
	for i, setting := range slices.Concat(keep, set) {
		key, action := setting.Path, model.SetField
		if i < len(keep) {
			action = model.EnsureField
		}
		a.carries(model.Place{Object: owner.Object, Path: valuesField(key)})
		s := a.value(owner, key)
		if model.IsIndex(key.Last()) && (len(s.rest) > 0 && len(keep) == 0 || isNewItem(keep, key)) {
			s, action = a.value(owner, key[:len(key)-1]), model.AppendItem
		}
		if !a.edit(s, action, setting.Value) {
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
func (a *advice) edit(s location, action model.Action, value any) bool {
	s = a.definition(s)
	if s.indirect || a.file(s.file).signed() || s.node == nil && s.span.Line == 0 {
		return false
	}
	written := a.written(s)
	replacesScalar := !model.IsCollection(value) && len(s.rest) == 0
	if match := wholeVariable.FindStringSubmatchIndex(written); match != nil && match[5] > 0 && replacesScalar {
		value = written[:match[5]] + fmt.Sprint(value) + "}" // The variable's default changes.
	} else if strings.Contains(written, "${") || s.textual && (!replacesScalar || action != model.SetField) {
		return false
	}
	if s.textual {
		value = s.prefix + fmt.Sprint(value)
	}
	a.carries(s.carriers...)
	a.hidden = a.hidden || !a.shows(s, a.position(s, "").Line)
	if s.node == nil {
		a.fix.Edits = append(a.fix.Edits, replaceText(s.file, s.span, written, fmt.Sprint(value)))
		return true
	}
	encoded, err := encode(value)
	if err == nil {
		at := append(s.node.Address(), s.rest.Steps()...)
		a.fix.Edits = append(a.fix.Edits, model.Edit{File: s.file, Action: action, At: at, Value: encoded})
	}
	return err == nil
}

func replaceText(file string, at yamlpos.Span, old, text string) model.Edit {
	return model.Edit{File: file, Action: model.ReplaceText, Line: at.Line, Column: at.Column, Old: old, Value: text}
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
func (a *advice) preview() {
	if len(a.fix.Edits) == 0 {
		return
	}
	byFile := map[string][]model.Edit{}
	for _, edit := range a.fix.Edits {
		if a.file(edit.File).generated() {
			a.fix.Description = joined(a.fix.Description, edit.File+" is generated, so change what it is made from")
			a.fix.Edits = nil
			return
		}
		byFile[edit.File] = append(byFile[edit.File], edit)
	}
	if first := a.fix.Edits[0]; len(first.At) > 0 {
		document := documentID{first.File, first.At[0].Index}
		a.previews[document]++
		if a.previews[document] > maxPreviews {
			return
		}
	}
	var preview []model.Hunk
	for _, name := range model.SortedKeys(byFile) {
		hunks, err := a.file(name).preview(byFile[name])
		if err != nil {
			a.fix.Edits = nil
			return
		}
		preview = append(preview, hunks...)
	}
	if len(preview) == 0 {
		a.fix.Edits = nil
	}
	if !a.hidden {
		a.fix.Preview = preview
	}
}

func (f *file) preview(edits []model.Edit) ([]model.Hunk, error) {
	return f.previews.Get(fmt.Sprintf("%#v", edits), func() ([]model.Hunk, error) {
		if edits[0].Action != model.ReplaceText && f.yaml() != nil {
			return f.yaml().Preview(edits)
		}
		return yamlpos.Preview(f.data, edits)
	})
}

// askFor notes the fields that the remedy itself asks for, as the fix's first effects.
func (a *advice) askFor() {
	object := a.At.Object
	if a.Remedy == nil || object == nil {
		return
	}
	at, above := a.At.Path, model.Path{}
	if len(a.At.Values) > 0 {
		at, above = a.At.Values, valuesField(nil)
	}
	for _, setting := range a.Remedy.Set {
		a.carries(model.Place{Object: object, Path: above.With(setting.Path...)})
	}
	if a.Remedy.Rename != "" && len(at) > 0 {
		a.carries(bothNames(model.Place{Object: object, Path: above.With(at...)}, a.Remedy.Rename)...)
	}
	for i := range a.fix.Effects {
		a.fix.Effects[i].Below = true
	}
	if a.Remedy.Flag != "" {
		effect := model.EffectOn(object, a.At.Path)
		effect.Flag = a.Remedy.Flag
		a.fix.Effects = append(a.fix.Effects, effect)
	}
}

// carries notes the fields through which an edit reaches the finding's own.
func (a *advice) carries(places ...model.Place) {
	for _, place := range places {
		a.fix.Effects = append(a.fix.Effects, model.EffectOn(place.Object, place.Path))
	}
}

// rename points at a misspelt key, wherever it is written, and gives it its right name.
func (a *advice) rename() {
	object := a.At.Object
	switch {
	case len(a.At.Values) > 0:
		a.renameValue(a.ownerFor(object), a.At.Values)
	case len(a.At.Path) == 0:
	case isFromChart(object) && a.isForeign(object, a.At.Path):
		a.renameForChart()
	default:
		a.renameKey(a.At.Path, func(field model.Path) location { return a.field(object, field) })
	}
}

func (a *advice) renameValue(owner *model.Owner, key model.Path) {
	a.valuesKey = key
	a.carries(bothNames(model.Place{Object: owner.Object, Path: valuesField(key)}, a.Remedy.Rename)...)
	a.renameKey(key, func(key model.Path) location { return a.value(owner, key) })
}

// renameForChart looks among the release's values, which a chart may copy, and then in its templates.
func (a *advice) renameForChart() {
	owner, old := a.At.Object.Owner, a.At.Path.Last()
	own, at := a.beforePatches(a.At)
	key := a.chart(owner).Field(a.ctx, own, at, "").Key
	for len(key) > 0 && key.Last() != old {
		key = key[:len(key)-1]
	}
	if _, supplied := key.Get(owner.Release.Values); supplied && len(key) > 0 {
		a.renameValue(owner, key)
		return
	}
	line := a.chart(owner).Line(a.ctx, own, at)
	if !line.Proved || !slices.Equal(line.Field, at) || !a.file(line.File).exists {
		a.Remedy = nil
		a.adviseChart()
		return
	}
	span := spanIn(line.Text, line.Number, line.Start, line.End)
	a.location, a.text = inTemplate(line.File, span, own), ""
	a.hidden, a.fix.Description = a.location.secret, joined(a.Help, needsVersion(owner))
	a.fix.Edits = []model.Edit{replaceText(line.File, span, fmt.Sprint(old), a.Remedy.Rename)}
}

// renameKey finds a field's key with find, which gives a field's last writer.
func (a *advice) renameKey(field model.Path, find func(model.Path) location) {
	old, name := model.Text(field.Last()), a.Remedy.Rename
	s := find(field)
	if !s.node.HasKey(old) && len(s.rest) == 0 {
		// The value is an alias, which lies at its anchor.
		s = find(field[:len(field)-1])
		s.node = s.node.Entry(old)
	}
	encoded, err := encode(name)
	if err != nil || !s.isExact() || !s.node.HasKey(old) {
		return
	}
	s.isKey = true
	if a.location, a.text = s, ""; a.file(s.file).signed() {
		return
	}
	for _, carrier := range s.carriers {
		if carrier.Path.Last() == old {
			a.carries(bothNames(carrier, name)...)
		} else {
			a.carries(carrier)
		}
	}
	a.hidden = !a.shows(s, a.position(s, "").Line)
	a.fix.Edits = []model.Edit{{File: s.file, Action: model.RenameKey, At: s.node.Address(), Value: encoded}}
}

func bothNames(at model.Place, name string) []model.Place {
	return []model.Place{at, {Object: at.Object, Path: at.Path[:len(at.Path)-1].With(name)}}
}
