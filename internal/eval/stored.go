package eval

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
)

// storedRules is compiled Rego as a flat list of codes. OPA's own forms, text and JSON, take ten times as long to read.
// Each put method has a take method that reads the same codes in the same order.
type storedRules struct {
	// Codes are tags, lengths, flags, and indexes of Texts.
	Codes []int
	Texts []string

	indexes map[string]int
	// err notes syntax for which there is no tag.
	err error
}

const (
	absentTag = iota
	nullTag
	booleanTag
	numberTag
	stringTag
	varTag
	refTag
	callTag
	arrayTag
	setTag
	objectTag
	arrayComprehensionTag
	setComprehensionTag
	objectComprehensionTag

	// These are for expressions.
	termTag
	operatorTag
	everyTag
)

func (s *storedRules) put(code int) *storedRules {
	s.Codes = append(s.Codes, code)
	return s
}

func (s *storedRules) take() (code int) {
	code, s.Codes = s.Codes[0], s.Codes[1:]
	return code
}

func (s *storedRules) putFlag(flag bool) bool {
	if flag {
		s.put(1)
	} else {
		s.put(0)
	}
	return flag
}

func (s *storedRules) takeFlag() bool { return s.take() == 1 }

func (s *storedRules) putText(text string) {
	if _, known := s.indexes[text]; !known {
		s.indexes[text], s.Texts = len(s.Texts), append(s.Texts, text)
	}
	s.put(s.indexes[text])
}

func (s *storedRules) takeText() string { return s.Texts[s.take()] }

func putList[T any](s *storedRules, items []T, put func(T)) {
	s.put(len(items))
	for _, item := range items {
		put(item)
	}
}

func takeList[T any](s *storedRules, take func() T) []T {
	items := make([]T, s.take())
	for i := range items {
		items[i] = take()
	}
	return items
}

func storeModules(modules map[string]*ast.Module) (*storedRules, error) {
	s := &storedRules{indexes: map[string]int{}}
	for file, module := range modules {
		s.putText(file)
		s.putTerms(module.Package.Path)
		putList(s, module.Rules, s.putRule)
	}
	return s, s.err
}

func (s *storedRules) takeModules() map[string]*ast.Module {
	modules := map[string]*ast.Module{}
	for len(s.Codes) > 0 {
		file, module := s.takeText(), &ast.Module{Package: &ast.Package{Path: s.takeTerms()}}
		module.SetRegoVersionSpan(ast.RegoVersionSpanOf(ast.RegoV1))
		module.Rules = takeList(s, func() *ast.Rule { return s.takeRule(module) })
		modules[file] = module
	}
	return modules
}

func (s *storedRules) putRule(rule *ast.Rule) {
	s.putText(string(rule.Head.Name))
	s.putTerms(rule.Head.Reference)
	s.putTerms(rule.Head.Args)
	s.putTerm(rule.Head.Key)
	s.putTerm(rule.Head.Value)
	s.putFlag(rule.Default)
	s.putBody(rule.Body)
	if s.putFlag(rule.Else != nil) {
		s.putRule(rule.Else)
	}
}

func (s *storedRules) takeRule(module *ast.Module) *ast.Rule {
	head := &ast.Head{Name: ast.Var(s.takeText()), Reference: s.takeTerms(), Args: s.takeTerms(), Key: s.takeTerm(), Value: s.takeTerm()}
	rule := &ast.Rule{Module: module, Head: head, Default: s.takeFlag(), Body: s.takeBody()}
	if s.takeFlag() {
		rule.Else = s.takeRule(module)
	}
	return rule
}

func (s *storedRules) putBody(body ast.Body) { putList(s, body, s.putExpr) }
func (s *storedRules) takeBody() ast.Body    { return ast.NewBody(takeList(s, s.takeExpr)...) }

func (s *storedRules) putExpr(expr *ast.Expr) {
	s.putFlag(expr.Negated)
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		s.put(termTag).putTerm(terms)
	case []*ast.Term:
		s.put(operatorTag).putTerms(terms)
	case *ast.Every:
		s.put(everyTag).putTerms([]*ast.Term{terms.Key, terms.Value, terms.Domain})
		s.putBody(terms.Body)
	default:
		s.err = fmt.Errorf("%s: the cache has no form for this expression", expr.Location)
	}
	if len(expr.With) > 0 {
		s.err = fmt.Errorf("%s: the cache has no form for `with`", expr.Location)
	}
}

func (s *storedRules) takeExpr() *ast.Expr {
	expr := &ast.Expr{Negated: s.takeFlag()}
	switch s.take() {
	case termTag:
		expr.Terms = s.takeTerm()
	case operatorTag:
		expr.Terms = s.takeTerms()
	default:
		terms := s.takeTerms()
		expr.Terms = &ast.Every{Key: terms[0], Value: terms[1], Domain: terms[2], Body: s.takeBody()}
	}
	return expr
}

func (s *storedRules) putTerms(terms []*ast.Term) { putList(s, terms, s.putTerm) }
func (s *storedRules) takeTerms() []*ast.Term     { return takeList(s, s.takeTerm) }

func (s *storedRules) putTerm(term *ast.Term) {
	if term == nil {
		s.put(absentTag)
		return
	}
	switch v := term.Value.(type) {
	case ast.Null:
		s.put(nullTag)
	case ast.Boolean:
		s.put(booleanTag).putFlag(bool(v))
	case ast.Number:
		s.put(numberTag).putText(string(v))
	case ast.String:
		s.put(stringTag).putText(string(v))
	case ast.Var:
		s.put(varTag).putText(string(v))
	case ast.Ref:
		s.put(refTag).putTerms(v)
	case ast.Call:
		s.put(callTag).putTerms(v)
	case ast.Set:
		s.put(setTag).putTerms(v.Slice())
	case *ast.Array:
		s.put(arrayTag).put(v.Len())
		v.Foreach(s.putTerm)
	case ast.Object:
		putList(s.put(objectTag), v.Keys(), func(key *ast.Term) {
			s.putTerm(key)
			s.putTerm(v.Get(key))
		})
	case *ast.ArrayComprehension:
		s.put(arrayComprehensionTag).putTerm(v.Term)
		s.putBody(v.Body)
	case *ast.SetComprehension:
		s.put(setComprehensionTag).putTerm(v.Term)
		s.putBody(v.Body)
	case *ast.ObjectComprehension:
		s.put(objectComprehensionTag).putTerm(v.Key)
		s.putTerm(v.Value)
		s.putBody(v.Body)
	default:
		s.err = fmt.Errorf("%s: the cache has no form for this term", term.Location)
	}
}

func (s *storedRules) takeTerm() *ast.Term {
	switch s.take() {
	case nullTag:
		return ast.NullTerm()
	case booleanTag:
		return ast.BooleanTerm(s.takeFlag())
	case numberTag:
		return ast.NewTerm(ast.Number(s.takeText()))
	case stringTag:
		return ast.StringTerm(s.takeText())
	case varTag:
		return ast.VarTerm(s.takeText())
	case refTag:
		return ast.RefTerm(s.takeTerms()...)
	case callTag:
		return ast.CallTerm(s.takeTerms()...)
	case setTag:
		return ast.SetTerm(s.takeTerms()...)
	case arrayTag:
		return ast.ArrayTerm(s.takeTerms()...)
	case objectTag:
		return ast.ObjectTerm(takeList(s, func() [2]*ast.Term { return ast.Item(s.takeTerm(), s.takeTerm()) })...)
	case arrayComprehensionTag:
		return ast.ArrayComprehensionTerm(s.takeTerm(), s.takeBody())
	case setComprehensionTag:
		return ast.SetComprehensionTerm(s.takeTerm(), s.takeBody())
	case objectComprehensionTag:
		return ast.ObjectComprehensionTerm(s.takeTerm(), s.takeTerm(), s.takeBody())
	}
	return nil
}
