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
	top     *shadow
	// unpatched is the manifest before the post-renderers.
	unpatched map[string]any
}

const outside = 0

// writer is a model.Writer with its content.
type writer struct {
	model.Writer
	content any
	// node is the content's place where the writer lies in a file.
	node *yamlpos.Node
	// inText marks content that a Holder has as a string, and start leads to it from that string's document.
	inText   bool
	document int
	start    model.Path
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
func (t *tracer) replayThrough(h *history, last int) *shadow {
	top := &shadow{value: h.unpatched}
	adopts := func(o origin) bool { return o.writer == outside && h.object.Template == "" }
	patches := replay{schema: schemaOf(h.object.Ref), adopts: adopts}
	for i := outside + 1; i <= last; i++ {
		switch w, by := h.writers[i], (origin{writer: i}); w.Kind {
		case model.WriterResource:
			top = &shadow{origin: by, value: w.content}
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
	w.document, w.start = pick(text, declared, object.Ref)
	w.node = document(text, w.document).Get(w.start...)
	w.content = w.node.Value()
	return w
}

// pick finds a writer among the documents of a text, and among the items of a List.
func pick(text *yamlpos.File, w model.Writer, object model.Ref) (index int, start model.Path) {
	if text == nil {
		return 0, nil
	}
	wanted, best := w.Declared, 0
	if wanted.Kind == "" && w.Kind == model.WriterResource {
		wanted = object
	}
	var consider func(node *yamlpos.Node, document int, path model.Path)
	consider = func(node *yamlpos.Node, document int, path model.Path) {
		if score := likeness(node, wanted); score > best {
			index, start, best = document, path, score
		}
		for i, item := range node.Get("items").Items() {
			consider(item, document, path.With("items", i))
		}
	}
	for i, top := range text.Documents() {
		consider(top, i, nil)
	}
	return index, start
}

func likeness(node *yamlpos.Node, wanted model.Ref) int {
	if node.IsScalar() {
		return 0
	}
	score := 1
	if wanted.Kind == "" {
		return score
	}
	for _, same := range []bool{
		node.Get("kind").Text() == wanted.Kind, node.Get("metadata", "name").Text() == wanted.Name,
		node.Get("metadata", "namespace").Text() == wanted.Namespace, node.Get("apiVersion").Text() == wanted.APIVersion,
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
