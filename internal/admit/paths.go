package admit

import (
	"reflect"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// pathSet answers questions about many paths in the time that one takes. The zero value is empty.
type pathSet struct {
	member bool
	below  map[any]*pathSet
}

func (s *pathSet) add(path model.Path) {
	for _, step := range path {
		if s.below == nil {
			s.below = map[any]*pathSet{}
		}
		if s.below[step] == nil {
			s.below[step] = &pathSet{}
		}
		s = s.below[step]
	}
	s.member = true
}

// at returns the members at and below a path, and whether there is one above it.
func (s *pathSet) at(path model.Path) (rest pathSet, isAbove bool) {
	for _, step := range path {
		isAbove = isAbove || s.member
		s = s.below[step]
		if s == nil {
			return pathSet{}, isAbove
		}
	}
	return *s, isAbove
}

func (s *pathSet) has(path model.Path) bool {
	rest, _ := s.at(path)
	return rest.member
}

// covers reports whether a path is a member, or lies below one.
func (s *pathSet) covers(path model.Path) bool {
	rest, isAbove := s.at(path)
	return rest.member || isAbove
}

// reaches reports whether a path is a member, or lies above one.
func (s *pathSet) reaches(path model.Path) bool {
	rest, _ := s.at(path)
	return rest.member || rest.below != nil
}

func (s *pathSet) touches(path model.Path) bool { return s.covers(path) || s.reaches(path) }

// hasSame returns a test for whether problems holds one of the same kind, field and words.
func hasSame(problems []model.Problem) func(model.Problem) bool {
	return hasMatch(problems, func(p model.Problem) [3]string { return [3]string{string(p.Kind), p.Path.String(), p.Detail} })
}

// hasLike is hasSame, whatever the words.
func hasLike(problems []model.Problem) func(model.Problem) bool {
	return hasMatch(problems, func(p model.Problem) [2]string { return [2]string{string(p.Kind), p.Path.String()} })
}

func hasMatch[T any, K comparable](items []T, keyOf func(T) K) func(T) bool {
	keys := make(map[K]bool, len(items))
	for _, item := range items {
		keys[keyOf(item)] = true
	}
	return func(item T) bool { return keys[keyOf(item)] }
}

// itemOf cuts a path after its last list item.
func itemOf(path model.Path) model.Path {
	for i, step := range slices.Backward(path) {
		if _, isIndex := step.(int); isIndex {
			return path[:i+1]
		}
	}
	return path
}

// writtenPart cuts a path after the last field that a manifest has.
func writtenPart(path model.Path, manifest map[string]any) model.Path {
	for _, written := path.Get(manifest); !written; _, written = path.Get(manifest) {
		path = path[:len(path)-1]
	}
	return path
}

// hasLeaf reports whether a scalar or null in a value passes a test.
func hasLeaf(value any, passes func(any) bool) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, inner := range v {
			if hasLeaf(inner, passes) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return hasLeaf(item, passes) })
	}
	return passes(value)
}

func isEmpty(value any) bool {
	return !hasLeaf(value, func(leaf any) bool { return leaf != nil && leaf != "" })
}

func isZero(value any) bool {
	return !hasLeaf(value, func(leaf any) bool { return leaf != nil && !reflect.ValueOf(leaf).IsZero() })
}
