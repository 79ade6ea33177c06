package eval

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
)

// node is compiled Rego in a form that gob can store. OPA's own forms, text and JSON, take ten times as long to read.
type node struct {
	Kind nodeKind
	Text string
	// Flag is a boolean's value, `default` for a rule, and `not` for an expression.
	Flag  bool
	Parts []node
}

type nodeKind byte

const (
	absentNode nodeKind = iota
	// A groupNode's place in its parent says what its parts are.
	groupNode
	nullNode
	booleanNode
	numberNode
	stringNode
	varNode
	refNode
	callNode
	arrayNode
	setNode
	// An objectNode has keys and values in turn.
	objectNode
	arrayComprehensionNode
	setComprehensionNode
	objectComprehensionNode
	everyNode
)

// storer notes the first piece of syntax that no node stands for.
type storer struct{ err error }

func nodeOf(kind nodeKind, parts ...node) node { return node{Kind: kind, Parts: parts} }

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func (s *storer) module(module *ast.Module) node {
	return nodeOf(groupNode, s.terms(refNode, module.Package.Path), nodeOf(groupNode, mapped(module.Rules, s.rule)...))
}

func (n node) module() *ast.Module {
	module := &ast.Module{Package: &ast.Package{Path: n.Parts[0].terms()}}
	module.SetRegoVersion(ast.RegoV1)
	module.Rules = mapped(n.Parts[1].Parts, func(rule node) *ast.Rule { return rule.rule(module) })
	return module
}

func (s *storer) rule(rule *ast.Rule) node {
	if rule == nil {
		return node{}
	}
	head := rule.Head
	return node{Kind: groupNode, Text: string(head.Name), Flag: rule.Default, Parts: []node{
		s.terms(refNode, head.Reference), s.terms(groupNode, head.Args), s.term(head.Key), s.term(head.Value),
		s.body(rule.Body), s.rule(rule.Else),
	}}
}

func (n node) rule(module *ast.Module) *ast.Rule {
	if n.Kind == absentNode {
		return nil
	}
	head := &ast.Head{
		Name: ast.Var(n.Text), Reference: n.Parts[0].terms(), Args: n.Parts[1].terms(), Key: n.Parts[2].term(), Value: n.Parts[3].term(),
	}
	return &ast.Rule{Module: module, Default: n.Flag, Head: head, Body: n.Parts[4].body(), Else: n.Parts[5].rule(module)}
}

func (s *storer) body(body ast.Body) node { return nodeOf(groupNode, mapped(body, s.expr)...) }

func (n node) body() ast.Body { return ast.NewBody(mapped(n.Parts, node.expr)...) }

func (s *storer) expr(expr *ast.Expr) node {
	var inner node
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		inner = s.term(terms)
	case []*ast.Term:
		inner = s.terms(groupNode, terms)
	case *ast.Every:
		inner = nodeOf(everyNode, s.term(terms.Key), s.term(terms.Value), s.term(terms.Domain), s.body(terms.Body))
	}
	if inner.Kind == absentNode || len(expr.With) > 0 {
		s.err = fmt.Errorf("%s: the cache has no form for this expression", expr.Location)
	}
	return node{Flag: expr.Negated, Parts: []node{inner}}
}

func (n node) expr() *ast.Expr {
	expr := &ast.Expr{Negated: n.Flag}
	switch inner := n.Parts[0]; inner.Kind {
	case groupNode:
		expr.Terms = inner.terms()
	case everyNode:
		parts := inner.Parts
		expr.Terms = &ast.Every{Key: parts[0].term(), Value: parts[1].term(), Domain: parts[2].term(), Body: parts[3].body()}
	default:
		expr.Terms = inner.term()
	}
	return expr
}

func (s *storer) terms(kind nodeKind, terms []*ast.Term) node {
	return nodeOf(kind, mapped(terms, s.term)...)
}

func (n node) terms() []*ast.Term { return mapped(n.Parts, node.term) }

func (s *storer) term(term *ast.Term) node {
	if term == nil {
		return node{}
	}
	var parts []node
	add := func(item *ast.Term) { parts = append(parts, s.term(item)) }
	switch v := term.Value.(type) {
	case ast.Null:
		return node{Kind: nullNode}
	case ast.Boolean:
		return node{Kind: booleanNode, Flag: bool(v)}
	case ast.Number:
		return node{Kind: numberNode, Text: string(v)}
	case ast.String:
		return node{Kind: stringNode, Text: string(v)}
	case ast.Var:
		return node{Kind: varNode, Text: string(v)}
	case ast.Ref:
		return s.terms(refNode, v)
	case ast.Call:
		return s.terms(callNode, v)
	case ast.Set:
		return s.terms(setNode, v.Slice())
	case *ast.Array:
		v.Foreach(add)
		return nodeOf(arrayNode, parts...)
	case ast.Object:
		v.Foreach(func(key, value *ast.Term) { add(key); add(value) })
		return nodeOf(objectNode, parts...)
	case *ast.ArrayComprehension:
		return nodeOf(arrayComprehensionNode, s.term(v.Term), s.body(v.Body))
	case *ast.SetComprehension:
		return nodeOf(setComprehensionNode, s.term(v.Term), s.body(v.Body))
	case *ast.ObjectComprehension:
		return nodeOf(objectComprehensionNode, s.term(v.Key), s.term(v.Value), s.body(v.Body))
	}
	s.err = fmt.Errorf("%s: the cache has no form for this term", term.Location)
	return node{}
}

func (n node) term() *ast.Term {
	switch n.Kind {
	case nullNode:
		return ast.NullTerm()
	case booleanNode:
		return ast.BooleanTerm(n.Flag)
	case numberNode:
		return ast.NewTerm(ast.Number(n.Text))
	case stringNode:
		return ast.StringTerm(n.Text)
	case varNode:
		return ast.VarTerm(n.Text)
	case refNode:
		return ast.RefTerm(n.terms()...)
	case callNode:
		return ast.CallTerm(n.terms()...)
	case setNode:
		return ast.SetTerm(n.terms()...)
	case arrayNode:
		return ast.ArrayTerm(n.terms()...)
	case objectNode:
		pairs := make([][2]*ast.Term, len(n.Parts)/2)
		for i := range pairs {
			pairs[i] = ast.Item(n.Parts[2*i].term(), n.Parts[2*i+1].term())
		}
		return ast.ObjectTerm(pairs...)
	case arrayComprehensionNode:
		return ast.ArrayComprehensionTerm(n.Parts[0].term(), n.Parts[1].body())
	case setComprehensionNode:
		return ast.SetComprehensionTerm(n.Parts[0].term(), n.Parts[1].body())
	case objectComprehensionNode:
		return ast.ObjectComprehensionTerm(n.Parts[0].term(), n.Parts[1].term(), n.Parts[2].body())
	default:
		return nil
	}
}
