package probe

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/gitlint/gitlint/internal/model"
)

// maxSteps bounds the reading of one template with its helpers.
const maxSteps = 400_000

// reading is what a template may do with the values, in any of its branches. It only proposes keys.
type reading struct {
	uses     []use
	passages []passage
	// dumped has the keys that may be printed as a whole mapping or list.
	dumped map[string]bool
	// partial is true where some text could not be followed, such as a file that tpl runs.
	partial bool
}

// use is a values key that may be printed.
type use struct {
	key model.Path
	cursor
	guards []model.Path
}

// cursor says where the output stands.
type cursor struct {
	// under is the YAML key that came last, and filled whether it has got a value since.
	under  string
	filled bool
	// line is the output's last line so far, without what actions print.
	line string
}

func (c cursor) awaited() string {
	if c.filled {
		return ""
	}
	return c.under
}

// passage is a run of a template's own text.
type passage struct {
	file   string
	offset int
	text   string
	// under is the YAML key whose value the passage may be.
	under string
	// guards are the keys that the conditions around it test, the innermost last.
	guards []model.Path
}

type variable struct {
	name  string
	value *flow
}

// reader walks a template as Go would run it, but takes every branch and knows only where values come from.
type reader struct {
	reading
	library *library
	values  map[string]any
	// root is where the template's chart has its values.
	root model.Path

	file      string
	variables []*variable
	guards    []model.Path
	at        cursor
	// printed is the output of the helper that is being read.
	printed *flow
	helpers map[string]*flow
	running []string
	steps   int
}

func read(library *library, values map[string]any, template string) *reading {
	r := &reader{library: library, values: values, root: library.valuesKey(template), helpers: map[string]*flow{}, printed: &flow{}}
	r.dumped = map[string]bool{}
	top := &flow{fields: map[string]*flow{"Values": {key: r.root}, "Template": {}}}
	top.fields["Template"].put("BasePath", &flow{constant: library.part(template).Prefix + "templates"})
	tree := library.trees(template)[template]
	r.run(tree, top)
	r.partial = r.partial || tree == nil || r.steps > maxSteps
	return &r.reading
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
	r.partial = r.partial || slices.ContainsFunc(text.each(false), func(part *flow) bool { return part.opaque })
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
			r.print(func() *flow { return r.include(n.Name, r.pipeline(n.Pipe, dot)) })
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
	at, before := r.at, len(r.uses)
	result := evaluate()
	inHelpers := r.uses[before:]
	for _, key := range result.keys() {
		if !slices.ContainsFunc(inHelpers, func(u use) bool { return slices.Equal(u.key, key) }) {
			r.uses = append(r.uses, use{key, at, r.guards})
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
	case parse.NodeRange:
		names, items := r.children(tested)
		inner, bound = items, []*flow{names, items}
		r.noteDumped(tested)
		for _, key := range tested.keys() {
			r.uses = append(r.uses, use{key, at, guards})
		}
	default:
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
		r.dumped[key.String()] = true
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
		r.passages = append(r.passages, passage{r.file, int(node.Pos), text, r.at.awaited(), r.guards})
	}
	start := strings.LastIndexByte(last, '\n') + 1
	if last = last[start:]; start > 0 {
		r.at = cursor{filled: true}
	}
	r.at.line += last
	if match := flowKey.FindStringSubmatch(last); match != nil {
		r.at.under, r.at.filled = match[1], false
	} else if match := yamlKey.FindStringSubmatch(last); match != nil {
		r.at.under, r.at.filled = match[2], strings.TrimSpace(match[3]) != ""
	}
}
