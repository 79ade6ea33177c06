package locate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gitlint/gitlint/internal/model"
)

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

func (o origin) asIndirect() origin {
	o.indirect = true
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
	s.removed[key] = by.asIndirect()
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

// replay follows one patch, to learn which fields it writes. The values come from kustomize itself.
type replay struct {
	// schema describes the mapping that is being merged. It is nil for a custom resource, whose
	// lists kustomize replaces whole.
	schema strategicpatch.LookupPatchMeta
	// adopts makes a patch the writer of each mapping from outside the repository that it merges into.
	adopts bool
}

// schemaOf is nil unless the kind is built in.
func schemaOf(ref model.Ref) strategicpatch.LookupPatchMeta {
	goType, known := scheme.Scheme.AllKnownTypes()[schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)]
	if !known {
		return nil
	}
	return strategicpatch.PatchMetaFromStruct{T: goType}
}

// into steps to the mapping under a key. Below a field that the schema lacks, no list is merged.
func (r replay) into(key string) replay {
	if r.schema != nil {
		r.schema, _, _ = r.schema.LookupPatchMetadataForStruct(key)
	}
	return r
}

// items steps to the items of a list, and gives their merge key if they have one.
func (r replay) items(key string) (_ replay, mergeKey string) {
	var meta strategicpatch.PatchMeta
	if r.schema != nil {
		r.schema, meta, _ = r.schema.LookupPatchMetadataForSlice(key)
	}
	return r, meta.GetPatchMergeKey()
}

func (r replay) apply(top *trackedField, patch any, by origin) {
	if operations := model.List(patch); operations != nil {
		for i, operation := range operations {
			applyOperation(top, operation, by.with(i))
		}
		return
	}
	// A patch's own identity only selects the object.
	fields := model.Without(model.Map(patch), "apiVersion", "kind", "metadata")
	if metadata := model.Without(model.Map(patch, "metadata"), "name", "namespace"); len(metadata) > 0 {
		fields["metadata"] = metadata
	}
	r.merge(top, fields, by)
}

func (r replay) merge(into *trackedField, patch map[string]any, by origin) {
	if into.open(); r.adopts && into.origin.writer == outside && len(by.path) > 0 {
		into.origin = by
	}
	for key, value := range patch {
		old, directive := into.fields[key], model.Text(value, "$patch")
		items, mergeKey := r.items(key)
		switch {
		case strings.HasPrefix(key, "$"):
		case value == nil || directive == "delete":
			into.remove(key, by.with(key))
		case old != nil && model.Map(old.value) != nil && model.Map(value) != nil && directive != "replace":
			r.into(key).merge(old, model.Map(value), by.with(key))
		case old != nil && model.List(old.value) != nil && mergeKey != "":
			items.mergeItems(old, model.List(value), mergeKey, by.with(key))
		default:
			into.fields[key] = &trackedField{origin: by.with(key), value: value}
		}
	}
}

// mergeItems puts the patch's items first, as kustomize does.
func (r replay) mergeItems(into *trackedField, patch []any, mergeKey string, by origin) {
	var merged []*trackedField
	others := into.open().items
	replacesList := func(item any) bool { return len(model.Map(item)) == 1 && model.Text(item, "$patch") == "replace" }
	if slices.ContainsFunc(patch, replacesList) {
		others = nil
	}
	for i, item := range patch {
		field, directive := &trackedField{origin: by.with(i), value: item}, model.Text(item, "$patch")
		same := func(old *trackedField) bool {
			return fmt.Sprint(model.Field(old.value, mergeKey)) == fmt.Sprint(model.Field(item, mergeKey))
		}
		if at := slices.IndexFunc(others, same); at >= 0 {
			if directive != "replace" {
				field = others[at]
				r.merge(field, model.Map(item), by.with(i))
			}
			others = slices.Delete(others, at, at+1)
		}
		if directive == "" || directive != "delete" && len(model.Map(item)) > 1 {
			merged = append(merged, field)
		}
	}
	into.items = append(merged, others...)
}

func applyOperation(top *trackedField, operation any, by origin) {
	parent, key := pointTo(top, model.Text(operation, "path"))
	if parent == nil {
		return
	}
	switch op := model.Text(operation, "op"); op {
	case "add", "replace":
		parent.put(key, &trackedField{origin: by.with("value"), value: model.Field(operation, "value")}, op == "add")
	case "remove":
		parent.take(key, by.with("path"))
	case "move", "copy":
		source, from := pointTo(top, model.Text(operation, "from"))
		field := source.step(from)
		if field == nil {
			return
		}
		if op == "move" {
			source.take(from, by.with("from"))
		} else {
			field = &trackedField{origin: by.with("from").asIndirect(), value: field.current()}
		}
		parent.put(key, field, true)
	}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// pointTo follows a JSON pointer to its last step. A missing parent is a mapping that a transformer made.
func pointTo(top *trackedField, pointer string) (parent *trackedField, key string) {
	steps := strings.Split(pointer, "/")
	if len(steps) < 2 {
		return nil, ""
	}
	for _, step := range steps[1 : len(steps)-1] {
		step = pointerEscapes.Replace(step)
		if top.step(step) == nil && model.Map(top.value) != nil {
			top.fields[step] = &trackedField{origin: top.origin.with(step), value: map[string]any{}}
		}
		if top = top.step(step); top == nil {
			return nil, ""
		}
	}
	return top.open(), pointerEscapes.Replace(steps[len(steps)-1])
}

// index reads a pointer's step in a list. What is no index lies past the end, as "-" does.
func (s *trackedField) index(key string) int {
	index, err := strconv.Atoi(key)
	if index < 0 {
		index += len(s.items)
	}
	if err != nil || index < 0 {
		return len(s.items)
	}
	return min(index, len(s.items))
}

func (s *trackedField) step(key string) *trackedField {
	if s == nil {
		return nil
	}
	if at := s.open().index(key); at < len(s.items) {
		return s.items[at]
	}
	return s.fields[key]
}

func (s *trackedField) put(key string, field *trackedField, inserts bool) {
	switch at := s.index(key); {
	case model.List(s.value) == nil:
		s.fields[key] = field
	case inserts || at == len(s.items):
		s.items = slices.Insert(s.items, at, field)
	default:
		s.items[at] = field
	}
}

func (s *trackedField) take(key string, by origin) {
	if at := s.index(key); at < len(s.items) {
		s.items = slices.Delete(s.items, at, at+1)
	} else {
		s.remove(key, by)
	}
}
