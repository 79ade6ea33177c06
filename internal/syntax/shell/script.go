package shell

import (
	"errors"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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

func newTracer(files map[string]string, dir string) *tracer {
	return &tracer{
		files: files, dir: dir,
		variables: map[string][]string{}, functions: map[string]*syntax.Stmt{}, aliases: map[string]string{},
	}
}

func (t *tracer) enter() bool {
	if t.depth >= maxDepth || !t.step(1) {
		t.trace.Partial = true
		return false
	}
	t.depth++
	return true
}

func (t *tracer) leave() { t.depth-- }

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
