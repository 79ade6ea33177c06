package locate

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/locate/probe"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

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
func (t *tracer) editTemplate(a *placement, v model.Verdict, object *model.Object, settings []model.Setting) {
	a.fix.Description, a.hidden = joined(a.fix.Description, sizesNote(v.Remedy), needsVersion(object.Owner)), a.location.secret
	for _, addition := range byParent(settings, object.Manifest) {
		line := t.chart(object.Owner).Line(t.ctx, object, addition.Path)
		edit, possible := t.templateEdit(line, object, addition)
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
		column := spanIn(line.Text, line.Number, start, end).Column
		return model.Edit{File: line.File, Action: model.ReplaceText, Line: line.Number, Column: column, Old: line.Text[start:end], Value: text}
	}
	if !model.IsCollection(change.Value) {
		start, end, isLiteral := literal(line, object)
		return replace(start, end, fmt.Sprint(change.Value)), isLiteral
	}
	f, end := t.files.get(line.File), len(line.Text)
	indent, start := line.Start, end
	_, isItem := line.Field.Last().(int)
	switch rest, _, _ := strings.Cut(line.Text[line.End:], " #"); {
	case strings.Trim(line.Text[:line.Start], " -") != "":
		return model.Edit{}, false
	case isItem:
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
	encoded, err := encode(change.Value)
	if err != nil {
		return model.Edit{}, false
	}
	block, err := yamlpos.Block(encoded, indent)
	block = "\n" + strings.Repeat(" ", indent) + block
	if bytes.Contains(f.data, []byte("\r\n")) {
		block = strings.ReplaceAll(block, "\n", "\r\n")
	}
	return replace(start, end, block), err == nil
}
