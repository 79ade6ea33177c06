package locate

import (
	"path"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// generate notes which entry of a generator gives each key of its ConfigMap or Secret.
func (t *tracer) generate(top *shadow, object *model.Object, w writer, by origin) *shadow {
	if top.origin.writer == outside || model.Text(w.content, "behavior") == "replace" {
		whole := by
		whole.indirect = true
		top = &shadow{origin: whole, value: object.Manifest}
	}
	note := func(key string, entry ...any) {
		value, present := model.Map(object.Manifest, "data")[key]
		if !present {
			return
		}
		if top.open().fields["data"] == nil {
			top.fields["data"] = &shadow{origin: top.origin.with("data"), value: map[string]any{}}
		}
		top.fields["data"].open().fields[key] = &shadow{origin: by.with(entry...), value: value}
	}
	for i, entry := range w.node.Get("envs").Items() {
		for number, line := range t.files.get(besides(w.File, entry.Text())).lines() {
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

func besides(kustomization, name string) string { return path.Join(path.Dir(kustomization), name) }

// generated finds what generate has noted.
func (t *tracer) generated(w writer, entry model.Path) location {
	s := location{file: w.File, node: w.node}
	if len(entry) < 2 {
		return s.leadsOnly()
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
		s = location{file: besides(w.File, name)}
	default:
		s = location{file: besides(w.File, s.node.Text())}
		number, _ := entry[2].(int)
		line := t.files.get(s.file).line(number)
		s.span = spanIn(line, number, strings.IndexByte(line, '=')+1, len(line))
	}
	s.textual = true
	return s
}
