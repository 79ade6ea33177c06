package locate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

func joined(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}

func guessed(remedy *model.Remedy) string {
	if remedy == nil || !remedy.StartingPoints {
		return ""
	}
	return "the sizes are starting points"
}

// proviso is the condition that ends a rule's advice, which holds however the change is made.
func proviso(help string) string {
	if at := strings.LastIndex(help, ", if "); at >= 0 {
		return help[at:]
	}
	return ""
}

func listed(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// spellFields is "resources.limits.cpu to 1 and …", with each path cut down to what lies in the container.
func spellFields(settings []model.Setting, object *model.Object, at model.Path) string {
	var parts []string
	for _, setting := range settings {
		parts = append(parts, fmt.Sprintf("%s to %v", shortName(setting.Path, object, at), setting.Value))
	}
	return listed(parts)
}

func shortName(field model.Path, object *model.Object, at model.Path) string {
	for i := min(len(at), len(field)-1); i > 0; i-- {
		if _, isItem := field[i-1].(int); isItem {
			return field[i:].String()
		}
	}
	return field.In(object.Manifest)
}

// spellValues is "set a.b to 1", "add x to a.b", or "under a, set b to 1 and c to 2".
func spellValues(key model.Path, settings []model.Setting) string {
	if first := settings[0]; len(settings) == 1 && len(first.Path) == len(key)+1 {
		if _, isItem := first.Path[len(key)].(int); isItem {
			return fmt.Sprintf("add %v to %s", first.Value, key)
		}
	}
	under, lead := 0, ""
	if len(settings) > 1 && !slices.ContainsFunc(settings, func(s model.Setting) bool { return len(s.Path) <= len(key) || !s.Path.HasPrefix(key) }) {
		under, lead = len(key), fmt.Sprintf("under %s, ", key)
	}
	var parts []string
	for _, setting := range settings {
		parts = append(parts, fmt.Sprintf("%s to %v", setting.Path[under:], setting.Value))
	}
	return lead + "set " + listed(parts)
}
