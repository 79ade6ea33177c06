package locate

import (
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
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
	patches := replay{schema: schemaOf(h.object.Ref), adopts: h.object.Template == ""}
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

// spelledBy gives a function that lists where one of an object's writers spells a field, whether or not a later
// writer overrides it.
func (t *tracer) spelledBy(h *history, writer int) func(field model.Path) []model.Path {
	if w := h.writers[writer]; w.Kind == model.WriterSettings {
		return func(field model.Path) []model.Path { return kustomization.SettingsFor(w.content, h.object, field) }
	}
	top := t.replayThrough(h, writer)
	return func(field model.Path) []model.Path {
		found, rest := top.find(h.object.Manifest, field)
		if len(rest) > 0 || found.origin.writer != writer || found.origin.indirect {
			return nil
		}
		return []model.Path{found.origin.path}
	}
}

// writersOf falls back on the object's own file, which is all that is known of an object that no
// owner applies, or whose build cannot be traced.
func (t *tracer) writersOf(object *model.Object) []model.Writer {
	if writers := t.writers[object]; writers != nil {
		return writers
	}
	if object.Owner != nil && t.writers == nil {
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
	var text members
	switch {
	case w.Holder != nil:
		w.content, _ = w.Path.Get(w.Holder.Manifest)
		inline, isText := w.content.(string)
		if !isText {
			return w
		}
		w.inText, text = true, membersOf(parsed(yamlpos.Parse([]byte(inline))))
	case w.File == "":
		return w
	case len(w.Path) == 0:
		text = t.file(w.File).members()
	default:
		if w.node = document(t.file(w.File).yaml(), 0).Get(w.Path...); !w.node.IsScalar() {
			w.content = w.node.Value()
			return w
		}
		text = membersOf(parsed(w.node.Inner()))
	}
	if declared.Declared.Kind == "" && w.Kind == model.WriterResource {
		declared.Declared = object.Ref
	}
	w.member = text.pick(declared.Declared)
	w.content = w.node.Value()
	return w
}

// member is a document of a text, or an item of a List in one.
type member struct {
	document int
	start    model.Path
	node     *yamlpos.Node
	// ref is the identity that it spells.
	ref model.Ref
}

// members are those of one text, and the first with each identity.
type members struct {
	all   []member
	byRef map[model.Ref]member
}

func membersOf(text *yamlpos.File) members {
	m := members{byRef: map[model.Ref]member{}}
	for i, top := range text.Documents() {
		m.add(i, nil, top)
	}
	return m
}

func (m *members) add(document int, start model.Path, node *yamlpos.Node) {
	next := member{document, start, node, model.Ref{
		APIVersion: node.Get("apiVersion").Text(), Kind: node.Get("kind").Text(),
		Namespace: node.Get("metadata", "namespace").Text(), Name: node.Get("metadata", "name").Text(),
	}}
	if _, taken := m.byRef[next.ref]; !taken {
		m.byRef[next.ref] = next
	}
	m.all = append(m.all, next)
	for i, item := range node.Get("items").Items() {
		m.add(document, start.With("items", i), item)
	}
}

// pick finds the member that is most like an object. Without a kind, that is the first one.
func (m members) pick(wanted model.Ref) member {
	if exact, found := m.byRef[wanted]; found && wanted.Kind != "" {
		return exact
	}
	if len(m.all) == 0 {
		return member{}
	}
	return slices.MaxFunc(m.all, func(a, b member) int { return a.likeness(wanted) - b.likeness(wanted) })
}

// likeness ranks the kind above the name, the namespace and the API version.
func (m member) likeness(wanted model.Ref) int {
	if m.node.IsScalar() {
		return 0
	}
	score := 1
	for _, same := range []bool{
		m.ref.Kind == wanted.Kind, m.ref.Name == wanted.Name,
		m.ref.Namespace == wanted.Namespace, m.ref.APIVersion == wanted.APIVersion,
	} {
		if score *= 2; same && wanted.Kind != "" {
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
	at := slices.IndexFunc(objects, func(o *model.Object) bool { return o.Kind == object.Kind && o.Name == object.Name })
	if err != nil || at < 0 {
		return object // The patches' own fields are still found.
	}
	return objects[at]
}
