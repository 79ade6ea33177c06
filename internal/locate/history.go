package locate

import (
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// history is an object's writers, and which of them wrote each field.
type history struct {
	object *model.Object
	// writers[0] stands for what lies outside the repository, a chart's templates included.
	writers []writer
	top     *trackedField
	// unpatched is the manifest before the post-renderers.
	unpatched map[string]any
}

const outside = 0

// writer is a model.Writer with its content.
type writer struct {
	model.Writer
	content any
	// member is the content's place in a file, or in a string of the Holder.
	member
	// inText marks content that a Holder has as a string.
	inText bool
}

func (t *tracer) history(object *model.Object) *history {
	if known := t.histories[object]; known != nil {
		return known
	}
	h := &history{object: object, writers: []writer{{}}, unpatched: object.Manifest}
	t.histories[object] = h
	writers := t.writersOf(object)
	if object.Template != "" && len(writers) > 0 {
		h.unpatched = t.unpatched(object).Manifest
	}
	for _, declared := range writers {
		if w := t.read(declared, object); w.content != nil {
			h.writers = append(h.writers, w)
		}
	}
	h.top = t.replayThrough(h, len(h.writers)-1)
	return h
}

// replayThrough gives the object as its writers leave it, up to and including one of them.
func (t *tracer) replayThrough(h *history, last int) *trackedField {
	top := &trackedField{value: h.unpatched}
	adopts := func(o origin) bool { return o.writer == outside && h.object.Template == "" }
	patches := replay{schema: schemaOf(h.object.Ref), adopts: adopts}
	for i := outside + 1; i <= last; i++ {
		switch w, by := h.writers[i], (origin{writer: i}); w.Kind {
		case model.WriterResource:
			top = &trackedField{origin: by, value: w.content}
		case model.WriterGenerator:
			top = t.generate(top, h.object, w, by)
		case model.WriterPatch:
			patches.apply(top, w.content, by)
		case model.WriterSettings:
		}
	}
	return top
}

// writersOf falls back on the object's own file, which is all that is known of an object that no
// owner applies, or whose build cannot be traced.
func (t *tracer) writersOf(object *model.Object) []model.Writer {
	if object.Owner != nil {
		if writers, err := t.rerenderer.Writers(t.ctx, object); err == nil && len(writers) > 0 {
			return writers
		}
	}
	if object.File == "" || object.Template != "" {
		return nil
	}
	return []model.Writer{{Kind: model.WriterResource, File: object.File}}
}

func (t *tracer) read(declared model.Writer, object *model.Object) writer {
	w := writer{Writer: declared}
	var text *yamlpos.File
	switch {
	case w.Holder != nil:
		w.content, _ = w.Path.Get(w.Holder.Manifest)
		inline, isText := w.content.(string)
		if !isText {
			return w
		}
		w.inText, text = true, parsed(yamlpos.Parse([]byte(inline)))
	case w.File == "":
		return w
	case len(w.Path) == 0:
		text = t.files.get(w.File).yaml()
	default:
		if w.node = document(t.files.get(w.File).yaml(), 0).Get(w.Path...); !w.node.IsScalar() {
			w.content = w.node.Value()
			return w
		}
		text = parsed(w.node.Inner())
	}
	if declared.Declared.Kind == "" && w.Kind == model.WriterResource {
		declared.Declared = object.Ref
	}
	w.member = t.pick(text, declared.Declared)
	w.content = w.node.Value()
	return w
}

// member is a document of a text, or an item of a List in one.
type member struct {
	document int
	start    model.Path
	node     *yamlpos.Node
}

// members are those of one text, also by the identity that they spell.
type members struct {
	all   []member
	byRef map[model.Ref]member
}

func (m *members) add(next member) {
	ref := spelledRef(next.node)
	if _, taken := m.byRef[ref]; !taken {
		m.byRef[ref] = next
	}
	m.all = append(m.all, next)
	for i, item := range next.node.Get("items").Items() {
		m.add(member{next.document, next.start.With("items", i), item})
	}
}

func spelledRef(node *yamlpos.Node) model.Ref {
	return model.Ref{
		APIVersion: node.Get("apiVersion").Text(), Kind: node.Get("kind").Text(),
		Namespace: node.Get("metadata", "namespace").Text(), Name: node.Get("metadata", "name").Text(),
	}
}

// pick finds the member of a text that is most like an object. Without a kind, that is the first one.
func (t *tracer) pick(text *yamlpos.File, wanted model.Ref) (best member) {
	if text == nil {
		return best
	}
	if t.members[text] == nil {
		t.members[text] = &members{byRef: map[model.Ref]member{}}
		for i, top := range text.Documents() {
			t.members[text].add(member{document: i, node: top})
		}
	}
	if exact, found := t.members[text].byRef[wanted]; found && wanted.Kind != "" {
		return exact
	}
	best.node = document(text, 0)
	highest := 0
	for _, candidate := range t.members[text].all {
		if score := likeness(candidate.node, wanted); score > highest {
			best, highest = candidate, score
		}
	}
	return best
}

func likeness(node *yamlpos.Node, wanted model.Ref) int {
	if node.IsScalar() {
		return 0
	}
	score := 1
	if wanted.Kind == "" {
		return score
	}
	has := spelledRef(node)
	for _, same := range []bool{
		has.Kind == wanted.Kind, has.Name == wanted.Name, has.Namespace == wanted.Namespace, has.APIVersion == wanted.APIVersion,
	} {
		if score *= 2; same {
			score++
		}
	}
	return score
}

// unpatched is a chart's object as it was before the post-renderers.
func (t *tracer) unpatched(object *model.Object) *model.Object {
	if len(model.List(object.Owner.Object.Manifest, "spec", "postRenderers")) == 0 {
		return object
	}
	objects, err := t.rerenderer.Vary(t.ctx, object.Owner, model.Variation{For: object, SkipPostRenderers: true})
	at := slices.IndexFunc(objects, func(other *model.Object) bool { return other.Kind == object.Kind && other.Name == object.Name })
	if err != nil || at < 0 {
		return object // The patches' own fields are still found.
	}
	return objects[at]
}

// origin is a field of one of an object's writers.
type origin struct {
	writer int
	path   model.Path
	// indirect marks a field that moves or removes the value and does not spell it.
	indirect bool
}

func (o origin) with(steps ...any) origin {
	if !o.indirect {
		o.path = o.path.With(steps...)
	}
	return o
}

// trackedField is a field of an object that remembers who made it. Its children are made when first needed.
type trackedField struct {
	origin origin
	// value is what the origin wrote; later writers change only fields and items.
	value  any
	opened bool
	fields map[string]*trackedField
	items  []*trackedField
	// removed has the keys that a patch took away.
	removed map[string]origin
	// final has the items' values after the last patch, once find has needed them.
	final []any
}

func (s *trackedField) open() *trackedField {
	if s.opened {
		return s
	}
	s.opened, s.fields, s.removed = true, map[string]*trackedField{}, map[string]origin{}
	for key, value := range model.Map(s.value) {
		s.fields[key] = &trackedField{origin: s.origin.with(key), value: value}
	}
	for i, value := range model.List(s.value) {
		s.items = append(s.items, &trackedField{origin: s.origin.with(i), value: value})
	}
	return s
}

func (s *trackedField) remove(key string, by origin) {
	delete(s.open().fields, key)
	by.indirect = true
	s.removed[key] = by
}

// current is the field's value after the patches so far.
func (s *trackedField) current() any {
	switch {
	case s.opened && model.Map(s.value) != nil:
		fields := make(map[string]any, len(s.fields))
		for key, field := range s.fields {
			fields[key] = field.current()
		}
		return fields
	case s.opened && model.List(s.value) != nil:
		items := make([]any, len(s.items))
		for i, item := range s.items {
			items[i] = item.current()
		}
		return items
	}
	return s.value
}

// find follows a path of the finished manifest as far as the writers lead. List items are matched
// by what they hold, since transformers that are not replayed may have moved them.
func (s *trackedField) find(manifest any, path model.Path) (*trackedField, model.Path) {
	for i, step := range path {
		var next *trackedField
		switch step := step.(type) {
		case string:
			next = s.open().fields[step]
		case int:
			if s.final == nil {
				s.final = model.List(s.open().current())
			}
			if at := model.FindItem(model.List(manifest), step, s.final); at >= 0 {
				next = s.items[at]
			}
		}
		if next == nil {
			return s, path[i:]
		}
		s = next
		manifest, _ = model.Path{step}.Get(manifest)
	}
	return s, nil
}
