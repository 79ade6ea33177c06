package locate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// This file goes the other way: from a place in a file to what the cluster makes of it.

// maxFields bounds FieldsAt, since one setting of a kustomization can reach every object.
const maxFields = 20

// FieldsAt lists the fields of the cluster's objects whose key or value is written at a position, whether or not a
// later writer overrides it.
func (r Revision) FieldsAt(ctx context.Context, at model.Position) ([]model.Place, error) {
	t := r.tracer(ctx)
	var places []model.Place
	for _, owner := range r.Cluster.Owners {
		spec := model.Map(owner.Object.Manifest, "spec")
		patches := owner.Object.File == at.File && (spec["patches"] != nil || spec["postRenderers"] != nil)
		if !patches && !slices.Contains(owner.Files, at.File) {
			continue
		}
		for _, object := range owner.Objects {
			if len(places) >= maxFields || ctx.Err() != nil {
				break
			}
			for _, field := range t.fieldsAt(object, at) {
				places = append(places, model.Place{Object: object, Path: field})
			}
		}
	}
	return places, ctx.Err()
}

func (t *tracer) fieldsAt(object *model.Object, at model.Position) []model.Path {
	inFile := func(w model.Writer) bool { return w.File == at.File || w.Holder != nil && w.Holder.File == at.File }
	if !slices.ContainsFunc(t.writersOf(object), inFile) {
		return nil
	}
	h, line := t.history(object), t.file(at.File).line(at.Line)
	var fields []model.Path
	for i, w := range h.writers {
		if !inFile(w.Writer) {
			continue
		}
		spelling := t.spelledBy(h, i)
		eachField(object.Manifest, nil, func(field model.Path) {
			for _, inWriter := range spelling(field) {
				if strings.Contains(line, model.Text(inWriter.Last())) && t.resolve(w, inWriter).covers(at) {
					fields = append(fields, field)
				}
			}
		})
	}
	return fields
}

// eachField visits every path below a value, those of mappings and lists too.
func eachField(value any, above model.Path, visit func(model.Path)) {
	enter := func(step, below any) {
		visit(above.With(step))
		eachField(below, above.With(step), visit)
	}
	for _, key := range model.SortedKeys(model.Map(value)) {
		enter(key, model.Field(value, key))
	}
	for i, item := range model.List(value) {
		enter(i, item)
	}
}

// covers reports whether a position lies on the location's key, or on its single value.
func (s location) covers(at model.Position) bool {
	if s.file != at.File || s.node == nil || !s.isExact() {
		return false
	}
	address := s.node.Address()
	return address[len(address)-1].Kind == model.KeyStep && s.node.KeySpan().Covers(at) ||
		s.node.IsScalar() && s.node.Span().Covers(at)
}

// ValuesBlock is a place in a file where values of a release are written, or can be.
type ValuesBlock struct {
	Release *model.Owner
	// Line lies in the block's document, and Path leads from the top of that. It leads on into a string that holds YAML.
	Line int
	Path model.Path
}

// ValuesIn lists the blocks of a file: spec.values of a HelmRelease or of a patch for one, a key of a ConfigMap or
// Secret, or the whole of a values file.
func (r Revision) ValuesIn(ctx context.Context, file string) ([]ValuesBlock, error) {
	t := r.tracer(ctx)
	var blocks []ValuesBlock
	for _, owner := range r.Cluster.Owners {
		if owner.Release == nil {
			continue
		}
		for _, s := range t.valuesLocations(owner, file) {
			if s.file != file || s.indirect {
				continue
			}
			block := ValuesBlock{Release: owner, Line: 1}
			for _, step := range s.node.Address() {
				switch step.Kind {
				case model.KeyStep:
					block.Path = append(block.Path, step.Key)
				case model.ItemStep:
					block.Path = append(block.Path, step.Index)
				case model.DocumentStep:
				}
			}
			if s.node != nil {
				block.Line, block.Path = s.node.Span().Line, block.Path.With(s.rest...)
			}
			blocks = append(blocks, block)
		}
	}
	return blocks, ctx.Err()
}

// valuesLocations lists where a release gets values from. It traces only the builds that a file can reach.
func (t *tracer) valuesLocations(owner *model.Owner, file string) []location {
	mayWrite := func(object *model.Object) bool {
		by := object.Owner
		return by != nil && (slices.Contains(by.Files, file) || by.Object.File == file)
	}
	var found []location
	if dir := owner.Release.Chart.Dir; dir != "" {
		found = append(found, location{file: path.Join(dir, "values.yaml")})
	}
	for _, layer := range owner.Release.Layers {
		if layer.File != "" {
			found = append(found, location{file: layer.File})
		} else if layer.Holder != nil && layer.Holder != owner.Object && layer.TargetPath == "" && mayWrite(layer.Holder) {
			found = append(found, t.data(layer.Holder, layer.Path))
		}
	}
	if !mayWrite(owner.Object) {
		return found
	}
	for _, w := range t.history(owner.Object).writers {
		if w.Kind != model.WriterSettings && model.Map(w.content) != nil {
			found = append(found, t.resolve(w, valuesField(nil)))
		}
	}
	return found
}
