package locate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// bySettings finds the transformer that set a field after its last patch.
func (t *tracer) bySettings(h *history, field model.Path, found *trackedField, rest model.Path) (location, bool) {
	value, present := field.Get(h.object.Manifest)
	if !present || len(field) == 0 {
		return location{}, false
	}
	setter, setting := h.setter(field, found.origin.writer)
	for i := len(h.writers) - 1; i > found.origin.writer && i >= setter; i-- {
		if s, replaced := t.byReplacement(h.object, h.writers[i], field); replaced {
			return s, true
		}
	}
	if setter > 0 {
		s := t.resolve(h.writers[setter], setting)
		// An entry of images holds only a part of the field.
		s.indirect = s.indirect || setting[0] == "images"
		return s, true
	}
	written := fmt.Sprint(found.value)
	if model.IsCollection(value) || len(rest) == 0 && (strings.Contains(written, "$") || strings.Contains(fmt.Sprint(value), written)) {
		return location{}, false
	}
	for i := len(h.writers) - 1; i > found.origin.writer; i-- {
		if w := h.writers[i]; w.Kind == model.WriterSettings && model.List(w.content, "transformers") != nil {
			return t.resolve(w, model.PathOf("transformers")).asIndirect(), true
		}
	}
	return location{}, false
}

// setter is the last writer after a given one whose settings give a field its value, or 0.
func (h *history) setter(field model.Path, after int) (int, model.Path) {
	value, _ := field.Get(h.object.Manifest)
	for i := len(h.writers) - 1; i > after; i-- {
		if h.writers[i].Kind != model.WriterSettings {
			continue
		}
		settings := h.writers[i].content
		for _, setting := range kustomization.SettingsFor(settings, h.object, field) {
			given, present := setting.Get(settings)
			if present && (setting[0] == "images" || sameValue(given, value)) {
				return i, setting
			}
		}
	}
	return 0, nil
}

// sameValue compares what a file says with what was rendered, variables apart.
func sameValue(written, rendered any) bool {
	text := fmt.Sprint(written)
	return text == fmt.Sprint(rendered) || strings.Contains(text, "${")
}

// byReplacement follows an entry of replacements to the field that it copies.
func (t *tracer) byReplacement(object *model.Object, w writer, field model.Path) (location, bool) {
	if w.Kind != model.WriterSettings || w.Holder != nil {
		return location{}, false
	}
	for _, entry := range slices.Backward(w.node.Get("replacements").Items()) {
		replacements := []location{{file: w.File, node: entry}}
		if name := entry.Get("path").Text(); name != "" {
			top := t.inside(location{file: siblingOf(w.File, name)}, 0)
			replacements = []location{top}
			for index := range top.node.Items() {
				replacements = append(replacements, top.below(model.Path{index}))
			}
		}
		for _, replacement := range slices.Backward(replacements) {
			if target := kustomization.ReplacedBy(replacement.node.Value(), object, field); target != nil {
				return t.copied(replacement, target, object, field), true
			}
		}
	}
	return location{}, false
}

func (t *tracer) copied(replacement location, target model.Path, object *model.Object, field model.Path) location {
	value, _ := field.Get(object.Manifest)
	for _, other := range object.Owner.Objects {
		for _, from := range kustomization.CopiedFrom(replacement.node.Value(), other) {
			if given, _ := from.Get(other.Manifest); fmt.Sprint(given) == fmt.Sprint(value) {
				return t.field(other, from)
			}
		}
	}
	return replacement.below(target).asIndirect()
}

// generate notes which entry of a generator gives each key of its ConfigMap or Secret.
func (t *tracer) generate(top *trackedField, object *model.Object, w writer, by origin) *trackedField {
	if top.origin.writer == outside || model.Text(w.content, "behavior") == "replace" {
		top = &trackedField{origin: by.asIndirect(), value: object.Manifest}
	}
	note := func(key string, entry ...any) {
		value, present := model.Map(object.Manifest, "data")[key]
		if !present {
			return
		}
		if top.open().fields["data"] == nil {
			top.fields["data"] = &trackedField{origin: top.origin.with("data"), value: map[string]any{}}
		}
		top.fields["data"].open().fields[key] = &trackedField{origin: by.with(entry...), value: value}
	}
	for i, entry := range w.node.Get("envs").Items() {
		for number, line := range t.file(siblingOf(w.File, entry.Text())).lines() {
			key, _, _ := strings.Cut(strings.TrimSpace(line), "=")
			note(key, "envs", i, number+1)
		}
	}
	for i, entry := range w.node.Get("literals").Items() {
		key, _, _ := strings.Cut(entry.Text(), "=")
		note(key, "literals", i)
	}
	for i, entry := range w.node.Get("files").Items() {
		key, _, _ := strings.Cut(entry.Text(), "=")
		note(path.Base(key), "files", i)
	}
	return top
}

func siblingOf(kustomization, name string) string { return path.Join(path.Dir(kustomization), name) }

// generated finds what generate has noted.
func (t *tracer) generated(w writer, entry model.Path) location {
	s := location{file: w.File, node: w.node}
	if len(entry) < 2 {
		return s.asIndirect()
	}
	s = s.below(entry[:2])
	key, name, named := strings.Cut(s.node.Text(), "=")
	switch entry[0] {
	case "literals":
		s.prefix = key + "="
	case "files":
		if !named {
			name = key
		}
		s = location{file: siblingOf(w.File, name)}
	default:
		s = location{file: siblingOf(w.File, s.node.Text())}
		number, _ := entry[2].(int)
		line := t.file(s.file).line(number)
		s.span = spanIn(line, number, strings.IndexByte(line, '=')+1, len(line))
	}
	s.textual = true
	return s
}
