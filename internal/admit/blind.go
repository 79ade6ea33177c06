package admit

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// blindField is a field whose true value the server's code does not get to see.
type blindField struct {
	path model.Path
	// placeholder is false for a value of the wrong type.
	placeholder bool
	// refused is true where the value is left out or is itself invalid, so that the checks of its
	// neighbours go astray too.
	refused bool
}

func (s sent) isPlaceholder(path model.Path, value any) bool {
	written, isText := value.(string)
	if isText && s.isSecretData(path) {
		if plain, err := base64.StdEncoding.DecodeString(written); err == nil {
			written = string(plain)
		}
	}
	return isText && s.Pending.In(written)
}

func (s sent) isSecretData(path model.Path) bool {
	return s.Manifest["kind"] == "Secret" && len(path) > 0 && (path[0] == "data" || path[0] == "stringData")
}

// withoutBlindSpots drops the problems that may only be there because the server's code did not get
// a field's true value.
func (in *inspection) withoutBlindSpots(problems []model.Problem) []model.Problem {
	if len(problems) == 0 {
		return nil
	}
	var unsupported pathSet
	for _, problem := range problems {
		if problem.Kind == model.Unsupported {
			unsupported.add(problem.Path)
		}
	}
	var spots blindSpots
	for _, field := range in.blind {
		field.refused = field.refused || field.placeholder && unsupported.has(field.path)
		spots.add(field)
	}
	return slices.DeleteFunc(problems, func(problem model.Problem) bool {
		return in.Pending.In(problem.Detail) || in.Pending.In(problem.Path.String()) || spots.mayCause(problem)
	})
}

// blindSpots indexes blind fields by the problems that they can cause.
type blindSpots struct {
	// lost leaves out the values of a wrong type for which the intended one was put in.
	all, lost pathSet
	names     map[string]bool
	// neighbours has the names of the refused fields in each mapping, by its path.
	neighbours map[string]map[string]bool
	// A name that another field refers to, a selector, or an amount of a resource is among the lost.
	inReference, inSelector, inResources bool
}

func (b *blindSpots) add(field blindField) {
	path, name := field.path, field.path.LastKey()
	b.all.add(path)
	if !field.placeholder && !field.refused {
		return
	}
	if b.names == nil {
		b.names, b.neighbours = map[string]bool{}, map[string]map[string]bool{}
	}
	b.lost.add(path)
	b.names[name] = true
	b.inResources = b.inResources || slices.Contains(path, "resources")
	b.inReference = b.inReference ||
		name == "name" && !slices.Equal(path, model.PathOf("metadata", "name")) && !slices.Contains(path, "env") ||
		field.refused && (slices.Contains(path, "volumes") || slices.Contains(path, "volumeClaimTemplates"))
	if slices.Contains(path, "selector") {
		b.inSelector = true
	} else if field.refused && len(path) > 0 {
		holder := path[:len(path)-1].String()
		if b.neighbours[holder] == nil {
			b.neighbours[holder] = map[string]bool{}
		}
		b.neighbours[holder][name] = true
	}
}

func (b *blindSpots) mayCause(problem model.Problem) bool {
	path := problem.Path
	switch {
	case b.all.covers(path):
		return true
	case problem.Kind == model.BrokenRule:
		return mentionsAny(problem.Rule, b.names) || b.lost.reaches(path) && readsWhole.MatchString(problem.Rule)
	case problem.Reason == "below-containers":
		return b.inResources
	case problem.Reason == "no-limit" || problem.Reason == "pages-alone" || problem.Reason == "below-limit":
		return b.lost.reaches(path[:len(path)-2])
	case b.lost.reaches(path):
		return true
	case problem.Kind == model.NotFound:
		return b.inReference
	case b.inSelector && mentions(problem.Detail, "selector"):
		return true
	}
	for depth := range len(path) + 1 {
		names := b.neighbours[path[:depth].String()]
		if len(names) > 0 && problem.Kind == model.Forbidden || names["type"] && problem.Kind != model.Unsupported ||
			names["port"] && path.LastKey() == "targetPort" || mentionsAny(problem.Detail, names) {
			return true
		}
	}
	return false
}

// readsWhole matches the CEL that reads values without naming their fields.
var readsWhole = regexp.MustCompile(`\.(all|exists|exists_one|filter|map)\(|\[|\bin self\b|\b(self|oldSelf) *(==|!=|$)`)

func mentions(sentence, name string) bool {
	return name != "" && strings.Contains(strings.ToLower(sentence), strings.ToLower(name))
}

func mentionsAny(sentence string, names map[string]bool) bool {
	for name := range names {
		if mentions(sentence, name) {
			return true
		}
	}
	return false
}
