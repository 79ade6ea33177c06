package locate

import "github.com/gitlint/gitlint/internal/model"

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

// shadow is a field of an object that remembers who made it. Its children are made when first needed.
type shadow struct {
	origin origin
	// value is what the origin wrote; later writers change only fields and items.
	value  any
	opened bool
	fields map[string]*shadow
	items  []*shadow
	// removed has the keys that a patch took away.
	removed map[string]origin
	// final has the items' values after the last patch, once find has needed them.
	final []any
}

func (s *shadow) open() *shadow {
	if s.opened {
		return s
	}
	s.opened, s.fields, s.removed = true, map[string]*shadow{}, map[string]origin{}
	for key, value := range model.Map(s.value) {
		s.fields[key] = &shadow{origin: s.origin.with(key), value: value}
	}
	for i, value := range model.List(s.value) {
		s.items = append(s.items, &shadow{origin: s.origin.with(i), value: value})
	}
	return s
}

func (s *shadow) remove(key string, by origin) {
	delete(s.open().fields, key)
	by.indirect = true
	s.removed[key] = by
}

// current is the field's value after the patches so far.
func (s *shadow) current() any {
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
func (s *shadow) find(manifest any, path model.Path) (*shadow, model.Path) {
	for i, step := range path {
		var next *shadow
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
