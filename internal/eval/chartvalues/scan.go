package chartvalues

import (
	"slices"
	"strings"
	"text/template/parse"
)

// maxMeanings bounds how many keys one expression is followed for.
const maxMeanings = 64

// meaning is what an expression may stand for: some values keys, and the last name on the way.
type meaning struct {
	keys []*use
	name string
}

// scanner follows dot and the variables through one template. Where it cannot tell which of several
// keys an expression means, it takes it to mean them all.
type scanner struct {
	usage *usage
	// scopes are what .Values may mean.
	scopes    []*use
	variables map[string]meaning
}

func scanTemplate(found *usage, scopes []*use, text string) {
	if !strings.Contains(text, "{{") {
		return
	}
	trees := map[string]*parse.Tree{}
	parser := parse.New("")
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		// Helm cannot run this text either, so it reads nothing.
		return
	}
	for _, tree := range trees {
		s := scanner{usage: found, scopes: scopes, variables: map[string]meaning{}}
		s.list(tree.Root, meaning{})
	}
}

func (s *scanner) list(list *parse.ListNode, dot meaning) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.ActionNode:
			if printed := s.pipeline(n.Pipe, dot); len(n.Pipe.Decl) == 0 {
				s.handOn(printed)
			}
		case *parse.TemplateNode:
			s.handOn(s.pipeline(n.Pipe, dot))
		case *parse.IfNode:
			s.test(s.pipeline(n.Pipe, dot))
			s.list(n.List, dot)
			s.list(n.ElseList, dot)
		case *parse.WithNode:
			inner := s.pipeline(n.Pipe, dot)
			s.test(inner)
			s.list(n.List, inner)
			s.list(n.ElseList, dot)
		case *parse.RangeNode:
			s.handOn(s.commands(n.Pipe, dot))
			s.list(n.List, meaning{})
			s.list(n.ElseList, dot)
		}
	}
}

func (s *scanner) pipeline(pipe *parse.PipeNode, dot meaning) meaning {
	if pipe == nil {
		return meaning{}
	}
	result := s.commands(pipe, dot)
	for _, variable := range pipe.Decl {
		name := variable.Ident[0]
		s.variables[name] = s.either(s.variables[name], result)
	}
	return result
}

func (s *scanner) commands(pipe *parse.PipeNode, dot meaning) meaning {
	var result meaning
	for i, command := range pipe.Cmds {
		var args []meaning
		for _, arg := range command.Args[1:] {
			args = append(args, s.operand(arg, dot))
		}
		if i > 0 {
			args = append(args, result)
		}
		if function, isFunction := command.Args[0].(*parse.IdentifierNode); isFunction {
			result = s.call(function.Ident, command.Args[1:], args)
			continue
		}
		s.handOn(args...)
		result = s.operand(command.Args[0], dot)
	}
	return result
}

func (s *scanner) operand(node parse.Node, dot meaning) meaning {
	switch n := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return s.follow(dot, n.Ident...)
	case *parse.VariableNode:
		return s.follow(s.variables[n.Ident[0]], n.Ident[1:]...)
	case *parse.ChainNode:
		return s.follow(s.operand(n.Node, dot), n.Field...)
	case *parse.PipeNode:
		return s.pipeline(n, dot)
	case *parse.StringNode:
		s.spell(n.Text)
	}
	return meaning{}
}

// spell notes a string, which may be a key, a dotted path or a template for tpl.
func (s *scanner) spell(text string) {
	s.usage.names[text] = true
	for name := range strings.SplitSeq(text, ".") {
		s.usage.names[name] = true
	}
	scanTemplate(s.usage, s.scopes, text)
}

func (s *scanner) follow(from meaning, names ...string) meaning {
	for _, name := range names {
		s.usage.names[name] = true
		next := meaning{name: name}
		for _, key := range from.keys {
			next.keys = append(next.keys, key.reach(name))
		}
		if name == "Values" {
			next.keys = s.scopes
		}
		from = next
	}
	return from
}

// call follows the functions that pick or test a value. Any other one may do anything with it.
func (s *scanner) call(function string, written []parse.Node, args []meaning) meaning {
	switch function {
	case "and", "or":
		s.test(args...)
		return s.either(args...)
	case "default", "coalesce", "required", "ternary":
		if function == "ternary" && len(args) > 0 {
			s.test(args[len(args)-1])
		}
		return s.either(args...)
	case "not", "empty":
		s.test(args...)
		return meaning{}
	case "eq", "ne", "kindIs", "kindOf", "typeIs", "typeOf":
		return meaning{}
	case "index", "get", "hasKey":
		if len(args) > 1 && len(written) == len(args) {
			if keys, constant := constants(written[1:]); constant {
				return s.follow(args[0], keys...)
			}
		}
	}
	s.handOn(args...)
	return meaning{}
}

func constants(nodes []parse.Node) ([]string, bool) {
	var texts []string
	for _, node := range nodes {
		text, isText := node.(*parse.StringNode)
		if !isText {
			return nil, false
		}
		texts = append(texts, text.Text)
	}
	return texts, true
}

func (s *scanner) either(options ...meaning) meaning {
	var result meaning
	for _, option := range options {
		if option.name != "" {
			result.name = option.name
		}
		for _, key := range option.keys {
			switch {
			case len(result.keys) >= maxMeanings:
				key.handedOn = true
			case !slices.Contains(result.keys, key):
				result.keys = append(result.keys, key)
			}
		}
	}
	return result
}

func (s *scanner) handOn(values ...meaning) {
	for _, value := range values {
		s.usage.handedOnNames[value.name] = true
		for _, key := range value.keys {
			key.handedOn = true
		}
	}
}

func (s *scanner) test(values ...meaning) {
	for _, value := range values {
		s.usage.testedNames[value.name] = true
		for _, key := range value.keys {
			key.tested = true
		}
	}
}
