package probe

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Flag finds the values that make a chart pass a flag to a container: the switch or the value that
// the template waits for, or else a key for extra arguments. value is used where the release has chosen none.
func (c *Chart) Flag(ctx context.Context, object *model.Object, container model.Path, flag, value string) Control {
	return c.control(ctx, object, []any{"flag", container, flag, value}, func(s *search) Control {
		return flagSearch{search: s, container: container, flag: flag, wanted: value}.run()
	})
}

func (f flagSearch) run() Control {
	for _, changes := range f.switchings() {
		if f.passed(f.render(changes, nil)) != "" {
			return f.found(f.withValue(f.fewest(changes)))
		}
	}
	var control Control
	look := func(manifest map[string]any) (any, bool) {
		_, tells := f.field(manifest, f.container)
		return f.passed(manifest), tells
	}
	if f.sweep(f.flagMaps(), look, func(found trial) bool {
		control = f.found([]model.Setting{{Path: found.key, Value: f.wanted}})
		return f.passed(f.render(control.Set, nil)) != ""
	}) {
		return control
	}
	if change, found := f.extraArgument(); found {
		control = f.found([]model.Setting{change})
		control.Key = change.Path[:len(change.Path)-1]
		return control
	}
	return f.failed()
}

type flagSearch struct {
	*search
	container    model.Path
	flag, wanted string
}

func (f flagSearch) found(changes []model.Setting) Control {
	return Control{Outcome: Found, Key: changes[0].Path, Set: changes, Keep: f.displaced(changes)}
}

// arguments are the container's in a render, with its command.
func (f flagSearch) arguments(manifest map[string]any) []any {
	container, _ := f.field(manifest, f.container)
	return slices.Concat(model.List(container, "command"), model.List(container, "args"))
}

// passed is the flag with its value as the container gets it in a render, or "".
func (f flagSearch) passed(manifest map[string]any) string {
	var words []string
	for _, argument := range f.arguments(manifest) {
		words = append(words, strings.Fields(spell(argument))...)
	}
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		switch {
		case !strings.HasPrefix(name, "-") || strings.TrimLeft(name, "-") != f.name():
		case !joined && i+1 < len(words):
			return name + "=" + words[i+1]
		case value != "" && value != ":":
			return word
		}
	}
	return ""
}

func (f flagSearch) name() string { return strings.TrimLeft(f.flag, "-") }

// port is the wanted value without the ":" that templates usually add themselves.
func (f flagSearch) port(given any) any {
	text := f.wanted[strings.LastIndexByte(f.wanted, ':')+1:]
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		if _, isText := given.(string); !isText {
			return number
		}
	}
	return text
}

// printed lists the keys that the template prints as the flag's value.
func (f flagSearch) printed() []model.Path {
	var keys []model.Path
	for _, u := range f.Uses {
		if strings.Contains(u.Line, "-"+f.name()) && !model.IsCollection(f.value(u.Key)) {
			keys = append(keys, u.Key)
		}
	}
	return keys
}

// switchings are the changes that may bring out a passage with the flag: all that is off around it
// turned on, and then each switch that is on turned off.
func (f flagSearch) switchings() [][]model.Setting {
	var on, off [][]model.Setting
	printed := f.printed()
	for _, guards := range f.switchesNear("-" + f.name()) {
		var changes []model.Setting
		for _, key := range guards {
			given := f.value(key)
			isValue := slices.ContainsFunc(printed, func(other model.Path) bool { return slices.Equal(other, key) })
			switch change := (model.Setting{Path: key, Value: true}); {
			case sets(changes, key) || !f.canSet(key):
			case isValue && (spell(given) == "" || spell(given) == "0"):
				changes = append(changes, model.Setting{Path: key, Value: f.valueAfter(key)})
			case given == true:
				off = append(off, []model.Setting{{Path: key, Value: false}})
			case given == false || given == nil:
				changes = append(changes, change)
			}
		}
		if len(changes) > 0 {
			on = append(on, changes)
		}
		if len(changes) > 1 {
			for _, change := range changes {
				on = append(on, []model.Setting{change})
			}
		}
	}
	return slices.Concat(on[:min(len(on), 2*maxSwitches)], off[:min(len(off), maxSwitches)])
}

// valueAfter is the wanted value as a key must hold it, given what the template prints in front of it.
func (f flagSearch) valueAfter(key model.Path) any {
	for _, u := range f.Uses {
		if slices.Equal(u.Key, key) && strings.Contains(f.wanted, ":") && strings.Contains(u.Line, "-"+f.name()) &&
			!strings.HasSuffix(u.Line, ":") {
			return f.wanted
		}
	}
	return f.port(f.value(key))
}

// fewest drops the changes that the flag does not need.
func (f flagSearch) fewest(changes []model.Setting) []model.Setting {
	for i := len(changes) - 1; i >= 0 && len(changes) > 1; i-- {
		if fewer := slices.Delete(slices.Clone(changes), i, i+1); f.passed(f.render(fewer, nil)) != "" {
			changes = fewer
		}
	}
	return changes
}

// withValue also sets the flag's value where the release has not: the chart's default is as a rule
// the built-in port that the flag is meant to move.
func (f flagSearch) withValue(changes []model.Setting) []model.Setting {
	printed, port := f.printed(), spell(f.port(nil))
	if f.wanted == "" || slices.ContainsFunc(printed, func(key model.Path) bool { return f.isSupplied(key) || sets(changes, key) }) {
		return changes
	}
	for _, key := range slices.Backward(printed[max(len(printed)-2, 0):]) {
		more := append(slices.Clone(changes), model.Setting{Path: key, Value: f.valueAfter(key)})
		if f.canSet(key) && strings.HasSuffix(f.passed(f.render(more, nil)), port) {
			return more
		}
	}
	return changes
}

// argumentKeys are the collections that the template may print among a container's arguments.
func (f flagSearch) argumentKeys() []model.Path {
	var keys []model.Path
	for _, u := range f.Uses {
		name := strings.ToLower(spell(u.Key.Last()))
		likely := u.Under == "args" || u.Under == "command" || strings.Contains(name, "arg") || strings.Contains(name, "flag")
		if f.Dumped[u.Key.String()] && (likely || strings.HasPrefix(strings.TrimSpace(u.Line), "- ") && u.Under == "") &&
			!slices.ContainsFunc(keys, func(key model.Path) bool { return slices.Equal(key, u.Key) }) {
			keys = append(keys, u.Key)
		}
	}
	return keys
}

func (f flagSearch) flagMaps() []trial {
	var trials []trial
	for _, key := range f.argumentKeys() {
		if model.Map(f.value(key)) != nil {
			trials = append(trials, trial{key: key.With(f.name()), like: f.wanted})
		}
	}
	return trials
}

// extraArgument finds a list that takes the flag, and does not replace the chart's own arguments for it.
func (f flagSearch) extraArgument() (model.Setting, bool) {
	for _, key := range f.argumentKeys() {
		given := f.value(key)
		if given != nil && model.List(given) == nil {
			continue
		}
		change := model.Setting{Path: key.With(len(model.List(given))), Value: f.flag + "=" + f.wanted}
		manifest := f.render([]model.Setting{change}, nil)
		if f.passed(manifest) != "" && len(f.arguments(manifest)) > len(f.arguments(f.object.Manifest)) {
			return change, true
		}
	}
	return model.Setting{}, false
}
