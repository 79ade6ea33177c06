package templates

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/gitlint/gitlint/internal/model"
)

func (r *reader) pipeline(pipe *parse.PipeNode, dot *flow) *flow {
	if pipe == nil {
		return nil
	}
	if !r.summed && slices.ContainsFunc(pipe.Cmds, isChecksum) {
		r.summed = true
		r.pipeline(pipe, dot)
		r.summed = false
		return nil
	}
	var piped []*flow
	for _, command := range pipe.Cmds {
		var arguments []*flow
		for _, argument := range command.Args[1:] {
			arguments = append(arguments, r.operand(argument, dot))
		}
		if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall {
			piped = []*flow{r.call(function.Ident, append(arguments, piped...))}
		} else {
			r.usage.handOn(append(arguments, piped...)...)
			piped = []*flow{r.operand(command.Args[0], dot)}
		}
	}
	return piped[0]
}

// isChecksum ends a pipeline whose input, often another whole template, never reaches the output.
func isChecksum(command *parse.CommandNode) bool {
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	return isCall && strings.HasSuffix(function.Ident, "sum")
}

func (r *reader) operand(node parse.Node, dot *flow) *flow {
	r.steps++
	switch n := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return r.follow(dot, n.Ident)
	case *parse.VariableNode:
		return r.follow(r.lookUp(n.Ident[0]).value, n.Ident[1:])
	case *parse.ChainNode:
		return r.follow(r.operand(n.Node, dot), n.Field)
	case *parse.PipeNode:
		return r.pipeline(n, dot)
	case *parse.StringNode:
		r.usage.spell(n.Text)
		return &flow{constant: n.Text}
	case *parse.NumberNode:
		if n.Int64 >= 0 { // A negative number is no index, though it may be added to one.
			return &flow{constant: int(n.Int64)}
		}
	case *parse.IdentifierNode:
		return r.call(n.Ident, nil)
	}
	return nil
}

func (r *reader) follow(from *flow, names []string) *flow {
	for _, name := range names {
		if name == "Files" {
			return &flow{opaque: true}
		}
		if from = r.child(from, name); name == "Values" && r.usage != nil {
			// A definition that is read by itself may be given any context.
			for _, root := range r.roots {
				from = anyOf(from, &flow{key: root})
			}
		}
	}
	return from
}

func (r *reader) child(of *flow, step any) *flow {
	var found []*flow
	name := fmt.Sprint(step)
	r.usage.spell(name)
	for _, part := range of.each(false) {
		r.steps++
		if part.opaque {
			found = append(found, part)
		}
		if field := part.fields[name]; field != nil {
			found = append(found, field)
		}
		switch value, _ := part.key.Get(r.values); {
		case part.key == nil || value != nil && !model.IsCollection(value):
		case step == "global" && slices.ContainsFunc(r.roots, func(root model.Path) bool { return slices.Equal(root, part.key) }):
			// Helm hands a parent's globals down, so that is where people set them.
			found = append(found, &flow{key: model.PathOf("global")})
		case step == "AsMap":
			found = append(found, part)
		default:
			found = append(found, &flow{key: part.key.With(step)})
			r.usage.reach(part.key.With(step))
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return &flow{name: name, choices: found}
}

// children is what a loop over a flow may see: its keys and its values.
func (r *reader) children(of *flow) (names, values *flow) {
	names, values = &flow{}, &flow{}
	add := func(name any, value *flow) {
		names.choices, values.choices = append(names.choices, &flow{constant: name}), append(values.choices, value)
	}
	for _, part := range of.each(false) {
		for _, name := range model.SortedKeys(part.fields) {
			add(name, part.fields[name])
		}
		if part.key == nil {
			continue
		}
		value, _ := part.key.Get(r.values)
		for _, name := range model.SortedKeys(model.Map(value)) {
			add(name, &flow{key: part.key.With(name)})
		}
		for i := range model.List(value) {
			add(i, &flow{key: part.key.With(i)})
		}
	}
	return names, values
}

func (r *reader) index(of *flow, steps ...*flow) *flow {
	for _, step := range steps {
		names := step.constants()
		for _, key := range step.keys() {
			if name, _ := key.Get(r.values); model.Text(name) != "" {
				names = append(names, name)
			}
		}
		var found []*flow
		for _, name := range names {
			found = append(found, r.child(of, name))
		}
		if len(names) == 0 {
			_, all := r.children(of)
			found = append(found, all)
		}
		of = anyOf(found...)
	}
	return of
}

// call follows the functions that pick from or build collections. Any other may pass on each argument.
func (r *reader) call(name string, arguments []*flow) *flow {
	name = strings.ToLower(strings.TrimPrefix(name, "must"))
	r.usage.call(name, arguments)
	switch count := len(arguments); {
	case name == "dict" || name == "list" || name == "tuple":
		return collection(name == "dict", arguments)
	case count == 0, r.summed && (name == "include" || name == "tpl"):
		return nil
	case name == "index" || name == "get" || name == "haskey":
		return r.index(arguments[0], arguments[1:]...)
	case name == "dig" && count >= 3:
		return anyOf(r.index(arguments[count-1], arguments[:count-2]...), arguments[count-2])
	case name == "pluck":
		return collection(false, []*flow{r.index(anyOf(arguments[1:]...), arguments[0])})
	case name == "first" || name == "last":
		_, items := r.children(arguments[0])
		return items
	case (name == "append" || name == "prepend") && count == 2:
		return anyOf(arguments[0], collection(false, arguments[1:]))
	case name == "set" && count == 3:
		arguments[0].put(nameOf(arguments[1], len(r.Uses)), arguments[2])
		return arguments[0]
	case strings.HasPrefix(name, "merge") && arguments[0] != nil:
		arguments[0].choices = append(arguments[0].choices, arguments[1:]...)
		return arguments[0]
	case name == "omit" || name == "pick" || name == "unset":
		return arguments[0]
	case name == "required":
		return arguments[count-1]
	case name == "kindis" || name == "typeis" || name == "indent" || name == "nindent":
		return computedFrom(arguments[count-1])
	case choosers[name]:
		return anyOf(arguments...)
	case name == "include" && count == 2:
		var results []*flow
		r.Partial = r.Partial || len(arguments[0].constants()) == 0
		for _, helper := range arguments[0].constants() {
			results = append(results, r.include(fmt.Sprint(helper), arguments[1]))
		}
		return anyOf(results...)
	case name == "tpl" && count == 2:
		return r.tpl(arguments[0], arguments[1])
	case name == "print":
		return formatted(append([]*flow{{constant: strings.Repeat("%v", count)}}, arguments...))
	case name == "printf":
		return formatted(arguments)
	case name == "toyaml" || name == "toyamlpretty" || name == "tojson" || name == "toprettyjson" || name == "torawjson":
		r.noteDumped(arguments[0])
	}
	return computedFrom(arguments...)
}

// choosers return one of their arguments.
var choosers = map[string]bool{"and": true, "or": true, "default": true, "coalesce": true, "required": true, "ternary": true}

func collection(isDict bool, arguments []*flow) *flow {
	made := &flow{fields: map[string]*flow{}}
	for i, argument := range arguments {
		if !isDict {
			made.put(fmt.Sprint(i), argument)
		} else if i%2 == 1 {
			made.put(nameOf(arguments[i-1], i), argument)
		}
	}
	return made
}

func nameOf(key *flow, fallback int) string {
	if constants := key.constants(); len(constants) > 0 {
		return fmt.Sprint(constants[0])
	}
	return fmt.Sprint("#", fallback)
}

// maxName bounds the text that formatted builds. A template can double one in each action.
const maxName = 1 << 10

// formatted works out the names of helpers and keys that a template puts together.
func formatted(arguments []*flow) *flow {
	var parts []any
	for _, argument := range arguments {
		constants := argument.constants()
		if len(constants) != 1 || len(argument.keys()) > 0 {
			// The parts' own texts are no name of anything.
			return computedFrom(slices.DeleteFunc(anyOf(arguments[1:]...).each(false), func(part *flow) bool { return part.constant != nil })...)
		}
		parts = append(parts, constants[0])
	}
	if name := fmt.Sprintf(fmt.Sprint(parts[0]), parts[1:]...); len(name) <= maxName {
		return &flow{constant: name}
	}
	return nil
}
