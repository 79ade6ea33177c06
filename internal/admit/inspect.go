package admit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gitlint/gitlint/internal/model"
)

// inspection holds what does not fit an object's schema, and a form of the object that does.
type inspection struct {
	sent
	// clean shares with the manifest all that fits, so it must not be changed.
	clean    map[string]any
	problems []model.Problem
	// blind are the fields whose true value is not in clean: placeholders and misfits.
	blind []blindField
	// later are the problems of the metadata in templates, which the server may find only in the
	// objects that a controller makes of them.
	later []model.Problem

	path model.Path
}

// place is a mapping of the manifest with its schema, and the mapping around it.
type place struct {
	schema *fieldSchema
	fields map[string]any
	depth  int
	outer  *place
}

func inspect(s *fieldSchema, object sent) *inspection {
	in := &inspection{sent: object, path: make(model.Path, 0, 16)}
	in.clean, _ = in.visitMapping(s, object.Manifest, nil)
	return in
}

func (in *inspection) report(problem model.Problem, steps ...any) {
	problem.Path = in.path.With(steps...)
	in.problems = append(in.problems, problem)
}

// visit returns a value as the clean form has it. It is nil for a value that is left out.
func (in *inspection) visit(s *fieldSchema, step, value any, outer *place) (clean any, differs bool) {
	in.path = append(in.path, step)
	defer func() { in.path = in.path[:len(in.path)-1] }()
	var unparsed error
	if s.parse != nil && value != nil && s.takes(value) {
		unparsed = s.parse(value)
	}
	fits := s.takes(value) && unparsed == nil
	switch {
	case in.isPlaceholder(in.path, value):
		if in.blind = append(in.blind, blindField{path: slices.Clone(in.path), placeholder: true, refused: !fits}); !fits {
			return nil, true
		}
	case !fits:
		detail := fmt.Sprintf("it must be %s, not %s", s.form, described(value, in.shown(in.path, value)))
		if unparsed != nil {
			detail = fmt.Sprintf("%s %v", cmp.Or(in.shown(in.path, value), "the value"), unparsed)
		}
		problem := model.Problem{Kind: model.WrongType, Detail: detail}
		if s.isQuantity && in.isResourceAmount(in.path) {
			problem.Class, problem.Reason = model.OfQuantity, "not-a-quantity"
			if countsBytes(in.path.LastKey()) {
				problem.Reason = "not-a-size"
			}
		}
		in.report(problem)
		meant := intended(s, value)
		in.blind = append(in.blind, blindField{path: slices.Clone(in.path), refused: meant == nil})
		return meant, true
	case s.isQuantity && in.isResourceAmount(in.path):
		in.checkThousandths(value)
	}
	switch v := value.(type) {
	case map[string]any:
		return in.visitMapping(s, v, outer)
	case []any:
		if items, differs := in.visitList(s, v, outer); differs {
			return items, true
		}
	case float64:
		if s.form == whole {
			return int64(v), true // JSON does not tell 2.0 from 2.
		}
	}
	return value, false
}

// intended is what the author meant by a scalar of the wrong type, so that the rest can be judged.
func intended(s *fieldSchema, value any) any {
	if given := formOf(value); given == list || given == mapping || s.parse != nil {
		return nil
	}
	written := fmt.Sprint(value)
	if count, err := strconv.ParseInt(written, 10, 32); err == nil && (s.form == whole || s.form == number) {
		return count
	}
	switch {
	case s.form == text:
		return written
	case s.form == boolean && (written == "true" || written == "false"):
		return written == "true"
	}
	return nil
}

func (in *inspection) visitMapping(s *fieldSchema, fields map[string]any, outer *place) (clean map[string]any, differs bool) {
	here := &place{s, fields, len(in.path), outer}
	clean = fields
	replace := func(key string, value any) {
		if !differs {
			clean, differs = maps.Clone(fields), true
		}
		if clean[key] = value; value == nil {
			delete(clean, key)
		}
	}
	for key, value := range fields {
		inner := s.fields[key]
		switch {
		case inner != nil:
		case s.rest != nil:
			inner = s.rest
		case s.form == anyForm:
			inner = anything
		case in.Pending.In(key):
			in.blind = append(in.blind, blindField{path: slices.Clone(in.path), placeholder: true})
			replace(key, nil)
			continue
		default:
			problem := model.Problem{Kind: model.UnknownField, Detail: "there is no such field", Dropped: s.prunes, ServerSideOnly: !s.prunes}
			problem.Meant, problem.Belongs = here.suggest(in.path, key)
			in.report(problem, key)
			replace(key, nil)
			continue
		}
		if kept, changed := in.visit(inner, key, value, here); changed {
			replace(key, kept)
		}
	}
	if s.isMetadata && len(in.path) > 1 {
		in.checkTemplateLabels(clean)
	}
	return clean, differs
}

func (in *inspection) checkTemplateLabels(metadata map[string]any) {
	for key, value := range model.Map(metadata, "labels") {
		written, _ := value.(string)
		for _, err := range metav1validation.ValidateLabels(map[string]string{key: written}, field.NewPath("")) {
			in.later = append(in.later, in.problemAt(in.path.With("labels", key), err))
		}
	}
}

func (in *inspection) visitList(s *fieldSchema, items []any, outer *place) (clean []any, differs bool) {
	clean = items
	for i, item := range items {
		if kept, changed := in.visit(cmp.Or(s.rest, anything), i, item, outer); changed {
			if !differs {
				clean, differs = slices.Clone(items), true
			}
			clean[i] = kept
		}
	}
	if s.unique {
		in.checkUnique(s, items)
	}
	return clean, differs
}

// checkUnique finds the items that a server-side apply cannot tell apart.
func (in *inspection) checkUnique(s *fieldSchema, items []any) {
	seen := make(map[string]bool, len(items))
	for i, item := range items {
		identity, at := []any{item}, model.Path{i}
		if len(s.keys) > 0 {
			identity, at = s.identify(item), at.With(s.keys[0].name)
		}
		name := fmt.Sprint(identity)
		switch {
		case !s.rest.takes(item):
		case item == nil && !in.normalised:
			in.report(model.Problem{Kind: model.WrongType, Detail: "an item of this list cannot be null", ServerSideOnly: true}, i)
		case !slices.ContainsFunc(identity, func(key any) bool { return key != nil }):
			in.report(model.Problem{Kind: model.Missing, Detail: "it is required", ServerSideOnly: true}, at...)
		case seen[name] && identity[0] != "": // Validation reports an empty key by itself.
			shown := cmp.Or(in.shown(in.path.With(at...), identity[0]), "it")
			in.report(model.Problem{Kind: model.Duplicate, Detail: shown + " is in the list twice", ServerSideOnly: true}, at...)
		}
		seen[name] = true
	}
}

func (s *fieldSchema) identify(item any) []any {
	identity := make([]any, len(s.keys))
	for i, key := range s.keys {
		if identity[i] = model.Field(item, key.name); identity[i] == nil || identity[i] == "" && key.byDefault != nil {
			identity[i] = key.byDefault
		}
	}
	return identity
}

func described(value any, shown string) string {
	name := map[form]string{text: "text", whole: "a number", number: "a number", boolean: "a boolean", list: "a list", mapping: "a mapping"}[formOf(value)]
	switch {
	case shown == "":
		return name
	case name == "text":
		return "the text " + shown
	}
	return "the " + name[len("a "):] + " " + shown
}

// suggest finds the field that an unknown key was meant for: one of a like name in the same
// mapping, or one of the same name a level further out or in. The value must fit it.
func (p *place) suggest(path model.Path, key string) (meant string, belongs model.Path) {
	value := p.fields[key]
	var names []string
	for name, s := range p.schema.fields {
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
	if belongs = p.inNamesake(path, key); belongs != nil {
		return "", belongs
	}
	return nearMiss(key, names), nil
}

// inNamesake looks for a field in the block of the same name one level further out or in, such as the
// securityContext of the pod and of a container.
func (p *place) inNamesake(path model.Path, key string) model.Path {
	if p.outer == nil || p.outer.depth != len(path)-1 {
		return nil
	}
	block := path.LastKey()
	takes := func(holder *fieldSchema) bool {
		return holder != nil && holder.fields[block] != nil && (&place{schema: holder.fields[block]}).wants(key, p.fields[key])
	}
	if above := p.outer.outer; above != nil && takes(above.schema) {
		return path[:above.depth].With(block, key)
	}
	for _, name := range slices.Sorted(maps.Keys(p.outer.fields)) {
		if s := p.outer.schema.fields[name]; s != nil && len(model.List(p.outer.fields, name)) > 0 && takes(s.rest) {
			return path[:p.outer.depth].With(name, 0, block, key)
		}
	}
	return nil
}

// wants takes a mapping even where there is one, since Flux or a base may have put that there.
func (p *place) wants(key string, value any) bool {
	s := p.schema.fields[key]
	return s != nil && s.takes(value) && (p.fields[key] == nil || formOf(value) == mapping) && key != "status"
}

// inward prefers a mapping that the manifest has. Of those that it lacks, only one may qualify.
func (p *place) inward(path model.Path, key string) model.Path {
	var possible []model.Path
	for _, name := range slices.Sorted(maps.Keys(p.schema.fields)) {
		inner, at := &place{schema: p.schema.fields[name], fields: model.Map(p.fields, name)}, path.With(name)
		if items := model.List(p.fields, name); inner.schema.form == list && len(items) > 0 {
			inner, at = &place{schema: inner.schema.rest, fields: model.Map(items[len(items)-1])}, at.With(len(items)-1)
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

// nearMiss is stricter than model.Nearest, because its answer can block a change.
func nearMiss(word string, names []string) string {
	if meant := model.NearMiss(word, names, model.TwoSlips); meant != "" {
		return meant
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
