// Package templates reads a chart's templates without running them, to learn what they may do with
// the values. A reading only proposes keys: it takes a render to prove one.
package templates

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/gitlint/gitlint/internal/model"
)

// maxSteps bounds the reading of one template with its helpers.
const maxSteps = 400_000

// Reading is what a template may print, in any of its branches.
type Reading struct {
	Uses     []Use
	Passages []Passage
	// Dumped has the keys that may be printed as a whole mapping or list.
	Dumped map[string]bool
	// Partial is true where some text could not be followed, such as a file that tpl runs.
	Partial bool
}

// Use is a values key that may be printed.
type Use struct {
	Key model.Path
	cursor
}

// cursor says where the output stands.
type cursor struct {
	// Under is the YAML key that came last, and filled whether it has got a value since.
	Under  string
	filled bool
	// Line is the output's last line so far, without what actions print.
	Line string
}

// Awaited is the YAML key that still lacks its value, if there is one.
func (c cursor) Awaited() string {
	if c.filled {
		return ""
	}
	return c.Under
}

// Passage is a run of a template's own text.
type Passage struct {
	File   string
	Offset int
	Text   string
	// Under is the YAML key whose value the passage may be.
	Under string
	// Guards are the keys that the conditions around it test, the innermost last.
	Guards []model.Path
}

type variable struct {
	name  string
	value *flow
}

// reader walks a template as Go would run it, but takes every branch and knows only where values come from.
type reader struct {
	Reading
	library *Library
	values  map[string]any
	// roots are where the template's chart may have its values.
	roots []model.Path
	// usage is nil where only the output matters.
	usage *Usage

	file      string
	variables []*variable
	guards    []model.Path
	at        cursor
	// printed is the output of the helper that is being read.
	printed *flow
	helpers map[string]*flow
	running []string
	steps   int
	// summed is set inside a pipeline that ends in a checksum.
	summed bool
}

func newReader(library *Library, values map[string]any, roots ...model.Path) *reader {
	return &reader{Reading: Reading{Dumped: map[string]bool{}}, library: library, values: values, roots: roots, helpers: map[string]*flow{}}
}

// Read follows one template into its helpers, and into the templates that the values hold.
func (l *Library) Read(template string, values map[string]any) *Reading {
	r := newReader(l, values, l.ValuesKey(template))
	top := &flow{fields: map[string]*flow{"Values": {key: r.roots[0]}, "Template": {}}}
	top.fields["Template"].put("BasePath", &flow{constant: l.part(template).Prefix + "templates"})
	tree := l.trees(template)[template]
	r.run(tree, top)
	r.Partial = r.Partial || tree == nil || r.steps > maxSteps
	return &r.Reading
}

func (r *reader) run(tree *parse.Tree, dot *flow) *flow {
	if tree == nil {
		return nil
	}
	file, variables, printed := r.file, r.variables, r.printed
	defer func() { r.file, r.variables, r.printed = file, variables, printed }()
	r.file, r.variables, r.printed = tree.ParseName, []*variable{{"$", dot}}, &flow{}
	r.list(tree.Root, dot)
	return r.printed
}

func (r *reader) include(name string, dot *flow) *flow {
	if slices.Contains(r.running, name) {
		return dot
	}
	call := name + " " + dot.signature(2)
	if result, known := r.helpers[call]; known {
		return result
	}
	r.running = append(r.running, name)
	r.helpers[call] = r.run(r.library.definition(name), dot)
	r.running = r.running[:len(r.running)-1]
	return r.helpers[call]
}

// tpl also reads the templates that the values hold.
func (r *reader) tpl(text, dot *flow) *flow {
	results := []*flow{text}
	r.Partial = r.Partial || slices.ContainsFunc(text.each(false), func(part *flow) bool { return part.opaque })
	for _, key := range text.keys() {
		value, _ := key.Get(r.values)
		model.WalkLeaves(value, func(_ model.Path, leaf any) {
			if inner := model.Text(leaf); strings.Contains(inner, "{{") && !slices.Contains(r.running, inner) {
				r.running = append(r.running, inner)
				results = append(results, r.run(parseTrees("", inner)[""], dot))
				r.running = r.running[:len(r.running)-1]
			}
		})
	}
	return anyOf(results...)
}

func (r *reader) list(list *parse.ListNode, dot *flow) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		if r.steps++; r.steps > maxSteps {
			return
		}
		switch n := node.(type) {
		case *parse.TextNode:
			r.text(n)
		case *parse.ActionNode:
			r.action(n.Pipe, dot)
		case *parse.TemplateNode:
			r.print(func() *flow { return r.call("include", []*flow{{constant: n.Name}, r.pipeline(n.Pipe, dot)}) })
		case *parse.IfNode:
			r.branch(&n.BranchNode, dot)
		case *parse.WithNode:
			r.branch(&n.BranchNode, dot)
		case *parse.RangeNode:
			r.branch(&n.BranchNode, dot)
		}
	}
}

func (r *reader) action(pipe *parse.PipeNode, dot *flow) {
	if len(pipe.Decl) == 0 {
		r.print(func() *flow { return r.pipeline(pipe, dot) })
		return
	}
	at := r.at
	r.bind(pipe, r.pipeline(pipe, dot))
	r.at = at
}

// print notes the keys of a result, apart from those that a helper has noted in their true place.
func (r *reader) print(evaluate func() *flow) {
	at, before := r.at, len(r.Uses)
	result := evaluate()
	r.usage.handOn(result)
	inHelpers := r.Uses[before:]
	for _, key := range result.keys() {
		if !slices.ContainsFunc(inHelpers, func(u Use) bool { return slices.Equal(u.Key, key) }) {
			r.Uses = append(r.Uses, Use{key, at})
		}
	}
	r.printed.choices = append(r.printed.choices, result)
	r.at.filled = true
}

func (r *reader) branch(node *parse.BranchNode, dot *flow) {
	scope, guards, at := len(r.variables), r.guards, r.at
	tested := r.pipeline(node.Pipe, dot)
	inner, bound := dot, []*flow{tested}
	switch node.NodeType {
	case parse.NodeWith:
		inner = tested
		r.usage.test(tested)
	case parse.NodeRange:
		names, items := r.children(tested)
		inner, bound = items, []*flow{names, items}
		r.usage.handOn(tested)
		r.noteDumped(tested)
		for _, key := range tested.keys() {
			r.Uses = append(r.Uses, Use{key, at})
		}
	default:
		r.usage.test(tested)
	}
	r.bind(node.Pipe, bound...)
	r.guards, r.at = slices.Concat(guards, tested.keys()), at
	r.list(node.List, inner)
	if node.ElseList != nil {
		r.at = at
		r.list(node.ElseList, dot)
	}
	r.variables, r.guards = r.variables[:scope], guards
}

// bind gives the last of the values to the pipeline's variables.
func (r *reader) bind(pipe *parse.PipeNode, values ...*flow) {
	for i, declared := range pipe.Decl {
		value := values[max(len(values)-len(pipe.Decl)+i, 0)]
		if pipe.IsAssign {
			old := r.lookUp(declared.Ident[0])
			old.value = anyOf(old.value, value)
		} else {
			r.variables = append(r.variables, &variable{declared.Ident[0], value})
		}
	}
}

func (r *reader) lookUp(name string) *variable {
	for _, known := range slices.Backward(r.variables) {
		if known.name == name {
			return known
		}
	}
	return &variable{}
}

func (r *reader) noteDumped(whole *flow) {
	for _, key := range whole.keys() {
		r.Dumped[key.String()] = true
	}
}

// yamlKey matches a line that starts an entry: its indentation and dash, its key, and the rest.
var yamlKey = regexp.MustCompile(`^(\s*(?:- +)?)["']?([\w./-]+)["']?:(\s.*|)$`)

// flowKey matches the end of a line on which a flow mapping waits for a value.
var flowKey = regexp.MustCompile(`[{,]\s*["']?([\w./-]+)["']?:\s*["']?$`)

func (r *reader) text(node *parse.TextNode) {
	text := string(node.Text)
	last := strings.TrimRight(text, " \t\r\n")
	if last == "" {
		return
	}
	if r.file != "" {
		r.Passages = append(r.Passages, Passage{r.file, int(node.Pos), text, r.at.Awaited(), r.guards})
	}
	start := strings.LastIndexByte(last, '\n') + 1
	if last = last[start:]; start > 0 {
		r.at = cursor{filled: true}
	}
	r.at.Line += last
	if match := flowKey.FindStringSubmatch(last); match != nil {
		r.at.Under, r.at.filled = match[1], false
	} else if match := yamlKey.FindStringSubmatch(last); match != nil {
		r.at.Under, r.at.filled = match[2], strings.TrimSpace(match[3]) != ""
	}
}
