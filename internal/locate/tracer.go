package locate

import (
	"context"
	"path"
	"strings"

	"github.com/gitlint/gitlint/internal/locate/probe"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// maxHops bounds a chain of patches in patches and of variables, which can form a circle.
const maxHops = 24

// tracer finds the last writers of fields, for one goroutine.
type tracer struct {
	*Locator
	ctx        context.Context
	rerenderer model.Rerenderer
	cluster    *model.Cluster
	// writers, if set, answers in place of the rerenderer.
	writers   map[*model.Object][]model.Writer
	charts    map[*model.Owner]*probe.Chart
	histories map[*model.Object]*history
	feeds     map[string]bool
	previews  map[documentID]int
	hops      int
}

func (r Revision) tracer(ctx context.Context) *tracer {
	return &tracer{
		Locator: r.Locator, ctx: ctx, rerenderer: r.Rerenderer, cluster: r.Cluster,
		charts: map[*model.Owner]*probe.Chart{}, histories: map[*model.Object]*history{},
		feeds: map[string]bool{}, previews: map[documentID]int{},
	}
}

// place finds a place without probing any chart.
func (t *tracer) place(at model.Place) location {
	var s location
	switch {
	case at.File != "":
		return t.inFile(at)
	case at.Object == nil:
		return location{indirect: true}
	case len(at.Values) > 0:
		s = t.value(t.ownerFor(at.Object), at.Values)
	case len(at.Path) > 2 && at.Path[0] != "metadata" && (at.Object.Is("", "ConfigMap") || at.Object.Is("", "Secret")):
		// The rest of the path leads into the YAML that one key holds.
		s = t.inside(t.definition(t.data(at.Object, at.Path[:2])), 0).below(at.Path[2:])
	case at.Line > 0:
		return t.lineIn(t.definition(t.data(at.Object, at.Path)), at.Line)
	default:
		s = t.field(at.Object, t.lastChanged(at.Object, at.Path))
	}
	if _, holdsText := s.find(at.Text); holdsText {
		return s
	}
	return t.definition(s)
}

// lineIn narrows a location to a line of the text that it holds.
func (t *tracer) lineIn(s location, line int) location {
	switch {
	case !s.isWholeText():
	case s.node == nil:
		s.span = t.inFile(model.Place{File: s.file, Line: line}).span
	default:
		if span, found := s.node.SpanOfLine(line); found {
			s.node, s.span = nil, span
		}
	}
	return s.asIndirect()
}

func (t *tracer) inFile(at model.Place) location {
	s := location{file: at.File, indirect: true}
	if at.Line > 0 {
		line := t.file(at.File).line(at.Line)
		s.span = spanIn(line, at.Line, len(line)-len(strings.TrimLeft(line, " \t")), len(line))
		if at.Column > 0 {
			s.span.Column, s.span.EndColumn = at.Column, 0
		}
	} else if len(at.Path) > 0 {
		s.node, s.rest = t.file(at.File).members().pick(model.Ref{}).node.Find(at.Path)
		s.indirect = s.node == nil
	}
	return s
}

// field finds the last writer of a field. A missing field, a list item and a large mapping belong
// to the writer that made the nearest of them, since later ones only add to it.
func (t *tracer) field(object *model.Object, field model.Path) location {
	s, _ := t.lastWriter(object, field)
	return s
}

// lastWriter gives the results of both field and isForeign.
func (t *tracer) lastWriter(object *model.Object, field model.Path) (s location, foreign bool) {
	if t.hops >= maxHops {
		return location{file: object.File, indirect: true}, false
	}
	t.hops++
	defer func() { t.hops-- }()
	h := t.history(object)
	found, rest := h.top.find(object.Manifest, field)
	by := found.origin
	if len(rest) > 0 {
		if key, isKey := rest[0].(string); isKey && found.removed[key].indirect {
			by = found.removed[key]
		}
	}
	if set, isSet := t.bySettings(h, field, found, rest); isSet {
		return set.through(object, field), false
	}
	if by.writer == outside {
		if s = t.foreign(h).asIndirect(); object.Template == "" {
			s.foreign = model.Place{Object: object, Path: field}
		}
		return s, true
	}
	s = t.resolve(h.writers[by.writer], by.path)
	s.indirect = s.indirect || by.indirect
	if model.IsIndex(field[:len(field)-len(rest)].Last()) && !by.indirect && len(s.rest) == 0 {
		s.item = s.node
	}
	return s.below(rest).through(object, field), false
}

// isForeign reports whether a field comes from outside the repository's YAML.
func (t *tracer) isForeign(object *model.Object, field model.Path) bool {
	_, foreign := t.lastWriter(object, field)
	return foreign
}

// resolve finds a field of a writer in the repository.
func (t *tracer) resolve(w writer, field model.Path) location {
	switch {
	case w.Kind == model.WriterGenerator:
		return t.generated(w, field)
	case w.Holder == nil:
		return location{file: w.File, node: w.node}.below(field)
	case w.inText:
		return t.inside(t.definition(t.field(w.Holder, w.Path)), w.document).below(w.start.With(field...))
	default:
		return t.field(w.Holder, w.Path.With(field...))
	}
}

// foreign is the line that brings in an object which the repository does not spell.
func (t *tracer) foreign(h *history) location {
	object, owner := h.object, h.object.Owner
	switch {
	case isFromChart(object):
		name := path.Join(owner.Release.Chart.Dir, object.Template)
		if owner.Release.Chart.Dir == "" || !t.file(name).exists {
			return t.chartChoice(owner)
		}
		return inTemplate(name, firstSpan(t.file(name).lines(), "kind: "+object.Kind), object)
	case owner == nil || owner.Object == object:
		if object.File != "" {
			return location{file: object.File}
		}
		return location{file: tree.Clean(model.Text(object.Manifest, "spec", "path"))}
	}
	for _, w := range h.writers {
		if w.Kind != model.WriterSettings || w.Holder != nil {
			continue
		}
		for i, entry := range model.List(w.content, "resources") {
			if name, _ := entry.(string); strings.Contains(name, "://") || strings.HasPrefix(name, "github.com/") {
				return t.resolve(w, model.Path{"resources", i})
			}
		}
	}
	if owner.Kind == "Kustomization" {
		return t.field(owner.Object, model.PathOf("spec", "path"))
	}
	return t.field(owner.Object, nil)
}

// chartChoice is the line that picks a release's chart.
func (t *tracer) chartChoice(owner *model.Owner) location {
	picked := owner.Release.Chart.PickedAt
	if picked.Object == nil {
		return t.field(owner.Object, nil)
	}
	return t.definition(t.field(picked.Object, picked.Path))
}

// smallMapping is the most leaves that a reader takes for one value, such as a selector or a quota's limits.
const smallMapping = 12

// lastChanged narrows a small mapping or list to the field in it that a later writer changed.
func (t *tracer) lastChanged(object *model.Object, field model.Path) model.Path {
	value, _ := field.Get(object.Manifest)
	if len(field) < 2 || !model.IsCollection(value) || field.Last() == "values" || model.IsIndex(field.Last()) {
		return field
	}
	var leaves []model.Path
	model.WalkLeaves(value, func(leaf model.Path, _ any) { leaves = append(leaves, field.With(leaf...)) })
	if len(leaves) > smallMapping {
		return field
	}
	h := t.history(object)
	whole, _ := h.top.find(object.Manifest, field)
	last, order := field, whole.origin.writer
	for _, leaf := range leaves {
		found, rest := h.top.find(object.Manifest, leaf)
		by := found.origin.writer
		if setter, _ := h.setter(leaf, by); setter > 0 {
			by = setter
		} else if len(rest) > 0 {
			continue
		}
		if by > order {
			last, order = leaf, by
		}
	}
	return last
}
