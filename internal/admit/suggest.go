package admit

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gitlint/gitlint/internal/model"
)

// suggest finds the field that an unknown key was meant for: one of a like name in the same
// mapping, or one of the same name a level further out or in. The value must fit it.
func (p *place) suggest(path model.Path, key string) (meant string, belongs model.Path) {
	value := p.fields[key]
	var names []string
	for name, s := range p.shape.fields {
		if s.takes(value) && name != "status" {
			names = append(names, name)
		}
	}
	if meant = model.Mistyped(key, names); meant != "" && p.fields[meant] == nil {
		return meant, nil
	}
	if belongs = p.inward(path, key); belongs != nil {
		return "", belongs
	}
	if p.outer != nil && p.outer.wants(key, value) {
		return "", path[:p.outer.depth].With(key)
	}
	return nearMiss(key, names), nil
}

// wants takes a mapping even where there is one, since Flux or a base may have put that there.
func (p *place) wants(key string, value any) bool {
	s := p.shape.fields[key]
	return s != nil && s.takes(value) && (p.fields[key] == nil || formOf(value) == mapping) && key != "status"
}

// inward prefers a mapping that the manifest has. Of those that it lacks, only one may qualify.
func (p *place) inward(path model.Path, key string) model.Path {
	var possible []model.Path
	for _, name := range slices.Sorted(maps.Keys(p.shape.fields)) {
		inner, at := &place{shape: p.shape.fields[name], fields: model.Map(p.fields, name)}, path.With(name)
		if items := model.List(p.fields, name); inner.shape.form == list && len(items) > 0 {
			inner, at = &place{shape: inner.shape.rest, fields: model.Map(items[len(items)-1])}, at.With(len(items)-1)
		}
		if name == "status" || !inner.wants(key, p.fields[key]) {
			continue
		}
		if _, written := p.fields[name]; written {
			return at.With(key)
		}
		possible = append(possible, at.With(key))
	}
	if len(possible) != 1 {
		return nil
	}
	return possible[0]
}

// nearMiss is stricter than model.Nearest, because its answer can block a change: "port" is no
// misspelling of "host". It allows a long word two slips.
func nearMiss(word string, names []string) string {
	const longWord = 6
	if meant := model.Mistyped(word, names); meant != "" {
		return meant
	}
	if nearest := model.Nearest(word, names); len(word) >= longWord && levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(nearest)) <= 2 {
		return nearest
	}
	// Such as storageClass for storageClassName.
	for _, suffix := range []string{"Name", "Ref", "Seconds"} {
		for _, name := range []string{word + suffix, strings.TrimSuffix(word, suffix)} {
			if slices.Contains(names, name) {
				return name
			}
		}
	}
	return ""
}
