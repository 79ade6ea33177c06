package shell

import (
	"errors"
	"io"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gitlint/gitlint/internal/model"
)

// tracer is the state of a shell that takes every branch. Subshells share it with their parent.
type tracer struct {
	trace     Trace
	files     map[string]string
	dir       string
	variables map[string][]string
	functions map[string]*syntax.Stmt
	aliases   map[string]string
	arguments []string

	depth, steps, parsed, loops int
}

func (t *tracer) step(cost int) bool {
	t.steps += cost
	t.trace.Partial = t.trace.Partial || t.steps > maxSteps
	return t.steps <= maxSteps
}

func (t *tracer) withArguments(arguments []string, run func()) {
	outer := t.arguments
	t.arguments = arguments
	run()
	t.arguments = outer
}

// shallowReader stops the parser, which recurses without a limit, far from the end of the stack.
type shallowReader struct{ io.Reader }

const maxFrames = 2000

func (r shallowReader) Read(buffer []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("the script is nested too deeply")
	}
	return r.Reader.Read(buffer[:min(len(buffer), 1024)])
}

func (t *tracer) script(text string) {
	if t.parsed += len(text); t.parsed > maxParsed {
		t.trace.Partial = true
		return
	}
	// The parser drops NUL bytes, so an unknown part is handed over as a variable that nothing sets.
	source := strings.NewReplacer(Unknown, "${_unknown_}", "\r\n", "\n").Replace(text)
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(source)}, "")
	if err != nil {
		t.scan(text)
		return
	}
	t.walk(file)
}

func (t *tracer) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				t.functions[node.Name.Value] = node.Body
			}
			return false
		case *syntax.Stmt:
			return t.step(1) && t.statement(node)
		case *syntax.BinaryArithm, *syntax.BinaryTest: // A long chain is a deep tree.
			return t.step(1)
		case *syntax.Assign:
			t.assign(node)
		}
		return true
	})
}

// statement reports whether the walk must still go into the statement.
func (t *tracer) statement(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		t.call(cmd, stmt.Redirs, "")
	case *syntax.BinaryCmd:
		return !t.pipe(cmd)
	case *syntax.WhileClause:
		t.loops++
		t.walk(cmd)
		t.loops--
	case *syntax.ForClause:
		t.forLoop(cmd)
	default:
		return true
	}
	return false
}

func (t *tracer) call(call *syntax.CallExpr, redirects []*syntax.Redirect, stdin string) {
	t.walk(call) // Assignments and command substitutions come first.
	output := ""
	for _, redirect := range redirects {
		t.walk(redirect)
		switch {
		case redirect.Hdoc != nil:
			stdin = t.text(redirect.Hdoc.Parts)
		case redirect.Op == syntax.WordHdoc:
			stdin = t.text(redirect.Word.Parts)
		case redirect.Op == syntax.RdrIn:
			stdin, _ = t.file(t.text(redirect.Word.Parts), true)
		case redirect.Op == syntax.RdrOut:
			output = t.text(redirect.Word.Parts)
		}
	}
	words := t.fields(call.Args)
	if len(words) == 1 && words[0] == "cat" && output != "" {
		t.files[t.resolve(output)] = stdin
	}
	t.run(words, stdin)
}

// pipe follows a script that is piped into a shell, and manifests that are piped into an apply.
func (t *tracer) pipe(pipe *syntax.BinaryCmd) bool {
	right, isCall := pipe.Y.Cmd.(*syntax.CallExpr)
	if pipe.Op != syntax.Pipe || !isCall || len(right.Args) == 0 {
		return false
	}
	input := t.output
	if slices.ContainsFunc(right.Args, func(word *syntax.Word) bool { return word.Lit() == "apply" }) {
		input = t.pipedManifests
	} else if !isShell(path.Base(right.Args[0].Lit())) {
		return false
	}
	t.walk(pipe.X)
	t.call(right, pipe.Y.Redirs, input(pipe.X))
	return true
}

// output is what "echo TEXT", "cat FILE", "cat <<EOF" or "envsubst < FILE" prints.
func (t *tracer) output(stmt *syntax.Stmt) string {
	var sources []*syntax.Word
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		if sources = slices.Clone(call.Args[1:]); call.Args[0].Lit() == "echo" {
			return strings.Join(t.fields(sources), " ")
		}
	}
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc != nil {
			return t.text(redirect.Hdoc.Parts)
		}
		sources = append(sources, redirect.Word)
	}
	for _, name := range t.fields(sources) {
		if text, found := t.file(name, true); found {
			return text
		}
	}
	return Unknown
}

// maxItems is how many items of a for loop are followed one by one.
const maxItems = 8

func (t *tracer) forLoop(loop *syntax.ForClause) {
	t.walk(loop.Loop)
	name, items := "", []string{Unknown}
	if iteration, ok := loop.Loop.(*syntax.WordIter); ok {
		name = iteration.Name.Value
		if listed := t.globbed(t.fields(iteration.Items)); len(listed) > 0 {
			items = listed[:min(len(listed), maxItems)]
		}
	}
	for _, item := range items {
		t.variables[name] = []string{item}
		for _, stmt := range loop.Do {
			t.walk(stmt)
		}
	}
}

func (t *tracer) assign(assign *syntax.Assign) {
	if assign.Name == nil || assign.Naked {
		return
	}
	name, value := assign.Name.Value, []string{""}
	switch {
	case assign.Array != nil:
		var words []*syntax.Word
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				words = append(words, element.Value)
			}
		}
		if value = t.fields(words); assign.Append {
			value = append(t.lookup(name), value...)
		}
	case assign.Value != nil:
		if value[0] = t.text(assign.Value.Parts); assign.Append {
			value[0] = strings.Join(t.lookup(name), " ") + value[0]
		}
	}
	t.variables[name] = value
}

var scanned = lazyRegexp(`(?:^|[;&|(\x60\[{]|\b(?:if|then|do|else|until|while|exec)\s)\s*["']?(?:[\w./-]*/)?(kubectl|helm|oc)["']?,?[ \t]+([^;&|)\x60\]]*)`)

// scan finds kubectl and helm in text that is no valid shell. It takes only a tool's name in a
// command's position with one of the tool's verbs, so that prose does not count.
func (t *tracer) scan(text string) {
	t.trace.Partial = true
	if !t.step(len(text) / 256) {
		return
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "print") {
			continue
		}
		if !strings.Contains(line, "kubectl") && !strings.Contains(line, "helm") && !strings.Contains(line, "oc") {
			continue
		}
		for _, match := range scanned().FindAllStringSubmatch(line, -1) {
			args := strings.Fields(strings.NewReplacer(`"`, " ", "'", " ", ",", " ").Replace(match[2]))
			if isCallOf(match[1], args) {
				t.trace.Commands = append(t.trace.Commands, Command{Words: append([]string{match[1]}, args...)})
			}
		}
	}
}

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
			for _, name := range model.SortedKeys(t.files) {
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
