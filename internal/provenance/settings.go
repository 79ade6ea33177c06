package provenance

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// bySettings finds the transformer that set a field after its last patch.
func (t *tracer) bySettings(h *history, field model.Path, found *shadow, rest model.Path) (spot, bool) {
	value, present := field.Get(h.object.Manifest)
	if !present || len(field) == 0 {
		return spot{}, false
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
	if !isScalar(value) || len(rest) == 0 && (strings.Contains(written, "$") || strings.Contains(fmt.Sprint(value), written)) {
		return spot{}, false
	}
	for i := len(h.writers) - 1; i > found.origin.writer; i-- {
		if w := h.writers[i]; w.Kind == model.WriterSettings && model.List(w.content, "transformers") != nil {
			return t.resolve(w, model.PathOf("transformers")).leadsOnly(), true
		}
	}
	return spot{}, false
}

// setter is the last writer after a given one whose settings give a field its value, or 0.
func (h *history) setter(field model.Path, after int) (int, model.Path) {
	value, _ := field.Get(h.object.Manifest)
	for i := len(h.writers) - 1; i > after; i-- {
		if h.writers[i].Kind != model.WriterSettings {
			continue
		}
		settings := h.writers[i].content
		for _, setting := range settingsFor(settings, h.object, field) {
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

// settingsFor lists the settings that could reach a field.
func settingsFor(settings any, object *model.Object, field model.Path) []model.Path {
	if len(field) < 2 {
		return nil
	}
	key, parent, isTop := field[len(field)-1], field[len(field)-2], len(field) == 3 && field[0] == "metadata"
	var candidates []model.Path
	switch {
	case parent == "labels" || parent == "matchLabels" || parent == "selector":
		candidates = append(candidates, model.Path{"commonLabels", key})
		for i, entry := range slices.Backward(model.List(settings, "labels")) {
			if isTop || model.Field(entry, "includeSelectors") == true || parent == "labels" && model.Field(entry, "includeTemplates") == true {
				candidates = append(candidates, model.Path{"labels", i, "pairs", key})
			}
		}
	case parent == "annotations":
		candidates = append(candidates, model.Path{"commonAnnotations", key})
	case key == "namespace" && parent == "metadata":
		return []model.Path{{"targetNamespace"}, {"namespace"}}
	case key == "replicas" && len(field) == 2:
		for i, entry := range slices.Backward(model.List(settings, "replicas")) {
			if strings.Contains(object.Name, model.Text(entry, "name")) {
				candidates = append(candidates, model.Path{"replicas", i, "count"})
			}
		}
	case key == "image":
		image, _ := field.Get(object.Manifest)
		return imageSettings(settings, fmt.Sprint(image))
	}
	if isTop {
		candidates = slices.Insert(candidates, 0, model.Path{"commonMetadata", parent, key})
	}
	return candidates
}

func imageSettings(settings any, image string) []model.Path {
	var candidates []model.Path
	for i, entry := range slices.Backward(model.List(settings, "images")) {
		name := model.Text(entry, "newName")
		if name == "" {
			name = model.Text(entry, "name")
		}
		if version, named := strings.CutPrefix(image, name); named && (version == "" || version[0] == ':' || version[0] == '@') {
			for _, key := range []string{"digest", "newTag", "newName"} {
				candidates = append(candidates, model.Path{"images", i, key})
			}
		}
	}
	return candidates
}

// byReplacement follows an entry of replacements to the field that it copies.
func (t *tracer) byReplacement(object *model.Object, w writer, field model.Path) (spot, bool) {
	if w.Kind != model.WriterSettings || w.Holder != nil {
		return spot{}, false
	}
	entries := w.node.Get("replacements").Items()
	for i := len(entries) - 1; i >= 0; i-- {
		replacements := []spot{{file: w.File, node: entries[i]}}
		if name := entries[i].Get("path").Text(); name != "" {
			top := t.inside(spot{file: path.Join(path.Dir(w.File), name)}, 0)
			replacements = []spot{top}
			for index := range top.node.Items() {
				replacements = append(replacements, top.below(model.Path{index}))
			}
		}
		for _, replacement := range slices.Backward(replacements) {
			if target := replacedBy(replacement.node.Value(), object, field); target != nil {
				return t.copied(replacement, target, object, field), true
			}
		}
	}
	return spot{}, false
}

// replacedBy is the entry of fieldPaths that names a field, or nil.
func replacedBy(replacement any, object *model.Object, field model.Path) model.Path {
	for i, target := range model.List(replacement, "targets") {
		rejects := func(selector any) bool { return selects(selector, object) }
		if !selects(model.Field(target, "select"), object) || slices.ContainsFunc(model.List(target, "reject"), rejects) {
			continue
		}
		for k, spelt := range model.List(target, "fieldPaths") {
			if slices.ContainsFunc(fieldsAt(object.Manifest, fmt.Sprint(spelt)), field.HasPrefix) {
				return model.Path{"targets", i, "fieldPaths", k}
			}
		}
	}
	return nil
}

// selects is loose about names, to which later kustomizations may have added.
func selects(selector any, object *model.Object) bool {
	kind, name := model.Text(selector, "kind"), model.Text(selector, "name")
	return (kind == "" || kind == object.Kind) && strings.Contains(object.Name, name)
}

func (t *tracer) copied(replacement spot, target model.Path, object *model.Object, field model.Path) spot {
	source := replacement.node.Get("source").Value()
	spelt := model.Text(source, "fieldPath")
	if spelt == "" {
		spelt = "metadata.name"
	}
	value, _ := field.Get(object.Manifest)
	for _, other := range object.Owner.Objects {
		if source == nil || !selects(source, other) {
			continue
		}
		for _, from := range fieldsAt(other.Manifest, spelt) {
			if given, _ := from.Get(other.Manifest); fmt.Sprint(given) == fmt.Sprint(value) {
				return t.field(other, from)
			}
		}
	}
	return replacement.below(target).leadsOnly()
}

// fieldsAt resolves a path as replacements spell it: a.[name=b].*.0.[c.d].
func fieldsAt(manifest any, spelt string) []model.Path {
	fields := []model.Path{nil}
	for spelt != "" {
		step, rest, _ := strings.Cut(spelt, ".")
		if end := strings.IndexByte(spelt, ']'); spelt[0] == '[' && end > 0 {
			step, rest = spelt[1:end], strings.TrimPrefix(spelt[end+1:], ".")
		}
		var next []model.Path
		for _, field := range fields {
			value, _ := field.Get(manifest)
			if _, present := model.Map(value)[step]; present {
				next = append(next, field.With(step))
			}
			key, wanted, isMatch := strings.Cut(step, "=")
			for i, item := range model.List(value) {
				if step == "*" || step == fmt.Sprint(i) || isMatch && fmt.Sprint(model.Field(item, key)) == wanted {
					next = append(next, field.With(i))
				}
			}
		}
		fields, spelt = next, rest
	}
	return fields
}
