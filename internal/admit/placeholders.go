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

// isUnsettled reports whether a text holds a placeholder, in whatever case a template has left it.
func (s sent) isUnsettled(written string) bool {
	return strings.Contains(written, model.UnknownMarker) || strings.Contains(written, strings.ToUpper(model.UnknownMarker)) ||
		s.variablesPending && strings.Contains(written, "${")
}

func (s sent) isPlaceholder(path model.Path, value any) bool {
	written, isText := value.(string)
	if isText && s.isSecretData(path) {
		if plain, err := base64.StdEncoding.DecodeString(written); err == nil {
			written = string(plain)
		}
	}
	return isText && s.isUnsettled(written)
}

func (s sent) isSecretData(path model.Path) bool {
	return s.manifest["kind"] == "Secret" && len(path) > 0 && (path[0] == "data" || path[0] == "stringData")
}

// withoutEchoes drops the problems that a blind field may have caused.
func (in *inspection) withoutEchoes(problems []model.Problem) []model.Problem {
	blind := slices.Clone(in.blind)
	for i, field := range blind {
		blind[i].refused = field.refused || field.placeholder && slices.ContainsFunc(problems, func(p model.Problem) bool {
			return p.Kind == model.Unsupported && slices.Equal(p.Path, field.path)
		})
	}
	return slices.DeleteFunc(problems, func(problem model.Problem) bool {
		return in.isUnsettled(problem.Detail) || in.isUnsettled(problem.Path.String()) ||
			slices.ContainsFunc(blind, func(field blindField) bool { return field.mayCause(problem) })
	})
}

func (b blindField) mayCause(problem model.Problem) bool {
	name := lastKey(b.path)
	switch {
	case problem.Path.HasPrefix(b.path):
		return true
	case !b.placeholder && !b.refused:
		return false
	case problem.Kind == model.BrokenRule:
		return mentions(problem.Rule, name) || b.path.HasPrefix(problem.Path) && readsWhole.MatchString(problem.Rule)
	case b.path.HasPrefix(problem.Path):
		return true
	case problem.Kind == model.NotFound:
		return name == "name" && !slices.Equal(b.path, model.PathOf("metadata", "name")) && !slices.Contains(b.path, "env") ||
			b.refused && slices.ContainsFunc(b.path, func(step any) bool { return step == "volumes" || step == "volumeClaimTemplates" })
	case slices.Contains(b.path, "selector"):
		return mentions(problem.Detail, "selector")
	case !b.refused || len(b.path) == 0 || !problem.Path.HasPrefix(b.path[:len(b.path)-1]):
		return false
	}
	return mentions(problem.Detail, name) || name == "type" && problem.Kind != model.Unsupported || problem.Kind == model.Forbidden
}

// readsWhole matches the CEL that reads values without naming their fields.
var readsWhole = regexp.MustCompile(`\.(all|exists|exists_one|filter|map)\(|\[|\bin self\b|\b(self|oldSelf) *(==|!=|$)`)

func mentions(sentence, name string) bool {
	return name != "" && strings.Contains(strings.ToLower(sentence), strings.ToLower(name))
}

func lastKey(path model.Path) string {
	for _, step := range slices.Backward(path) {
		if key, isKey := step.(string); isKey {
			return key
		}
	}
	return ""
}

func related(a, b model.Path) bool { return a.HasPrefix(b) || b.HasPrefix(a) }
