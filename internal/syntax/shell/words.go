package shell

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fields expands words into arguments. Package expand of mvdan.cc/sh cannot do this, since it has
// no way to say that a value is unknown.
func (t *tracer) fields(words []*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		fields = append(fields, t.wordFields(word)...)
	}
	return fields
}

// separator joins the fields of one word until they are split.
const separator = "\x1f"

func (t *tracer) wordFields(word *syntax.Word) []string {
	var joined strings.Builder
	quoted := false
	for _, part := range word.Parts {
		text := t.part(part)
		switch part := part.(type) {
		case *syntax.ParamExp:
			text = strings.NewReplacer(" ", separator, "\t", separator, "\n", separator).Replace(text)
		case *syntax.DblQuoted:
			quoted = quoted || text != "" || !isAllArguments(part)
		case *syntax.SglQuoted:
			quoted = true
		}
		joined.WriteString(text)
	}
	fields := strings.FieldsFunc(joined.String(), func(r rune) bool { return string(r) == separator })
	if len(fields) == 0 && quoted {
		return []string{""}
	}
	return fields
}

func isAllArguments(quoted *syntax.DblQuoted) bool {
	if len(quoted.Parts) != 1 {
		return false
	}
	param, ok := quoted.Parts[0].(*syntax.ParamExp)
	return ok && param.Param != nil && (param.Param.Value == "@" || param.Index != nil)
}

// text expands parts without splitting them.
func (t *tracer) text(parts []syntax.WordPart) string {
	return strings.ReplaceAll(t.parts(parts), separator, " ")
}

func (t *tracer) parts(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(t.part(part))
	}
	return text.String()
}

func (t *tracer) part(part syntax.WordPart) string {
	switch part := part.(type) {
	case *syntax.Lit:
		if !strings.Contains(part.Value, `\`) {
			return part.Value
		}
		return strings.NewReplacer("\\\n", "", `\"`, `"`, `\$`, "$", `\\`, `\`).Replace(part.Value)
	case *syntax.SglQuoted:
		return part.Value
	case *syntax.DblQuoted:
		return t.parts(part.Parts)
	case *syntax.ParamExp:
		// Values can double with each assignment, so their size counts as work.
		if text := t.parameter(part); t.step(len(text) / 64) {
			return text
		}
	case *syntax.CmdSubst:
		return locatedProgram(part)
	}
	return Unknown
}

func (t *tracer) parameter(param *syntax.ParamExp) string {
	if param.Param == nil || param.Length || param.Excl || param.Slice != nil || param.Repl != nil || t.steps > maxSteps {
		return Unknown
	}
	value := strings.Join(t.lookup(param.Param.Value), separator)
	if param.Exp == nil {
		return value
	}
	unset := value == "" || value == Unknown
	switch param.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if !unset {
			return value
		}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if value == "" {
			return ""
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	default:
		return Unknown
	}
	if param.Exp.Word == nil {
		return ""
	}
	return t.parts(param.Exp.Word.Parts)
}

func (t *tracer) lookup(name string) []string {
	if name == "@" || name == "*" {
		return t.arguments
	}
	if position, err := strconv.Atoi(name); err == nil && position > 0 {
		return t.arguments[min(position-1, len(t.arguments)):min(position, len(t.arguments))]
	}
	if value, set := t.variables[name]; set {
		return slices.Clip(value)
	}
	// The image may set $KUBECTL or $HELM_BIN.
	if tool, suffix, _ := strings.Cut(strings.ToLower(name), "_"); oneOf(tool, "kubectl helm") && (suffix == "" || oneOf(suffix, "bin cmd")) {
		return []string{tool}
	}
	return []string{Unknown}
}

// locatedProgram reads $(which NAME) and $(command -v NAME); other output is unknown.
func locatedProgram(substitution *syntax.CmdSubst) string {
	if len(substitution.Stmts) == 1 {
		if call, ok := substitution.Stmts[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) > 1 && oneOf(call.Args[0].Lit(), "which command type") {
			return call.Args[len(call.Args)-1].Lit()
		}
	}
	return Unknown
}

// globbed replaces each pattern with the mounted files that it matches, if there are any.
func (t *tracer) globbed(words []string) []string {
	var out []string
	for _, word := range words {
		before := len(out)
		if strings.Contains(word, "*") && t.step(len(t.files)) {
			for _, name := range slices.Sorted(maps.Keys(t.files)) {
				if matched, err := path.Match(t.resolve(word), name); err == nil && matched {
					out = append(out, name)
				}
			}
		}
		if len(out) == before {
			out = append(out, word)
		}
	}
	return out
}
