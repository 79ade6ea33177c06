package admit

import (
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/gitlint/gitlint/internal/model"
)

// ruleTree has the CEL rules of a schema, and compiles those of a field when an object first sets it. A large CRD
// has hundreds, of which a repository reaches few.
type ruleTree struct {
	// own has the rules of this node, but for those that the trees below it have.
	own        func() *cel.Validator
	properties map[string]*ruleTree
	// items and values are those of a list and of a mapping with free keys.
	items, values *ruleTree
}

// newRuleTree gives nil for a schema without rules.
func newRuleTree(root *structuralschema.Structural) *ruleTree {
	inAllOf := false
	visitor := structuralschema.Visitor{NestedValueValidation: func(nested *structuralschema.NestedValueValidation) bool {
		inAllOf = inAllOf || len(nested.XValidations) > 0
		return false
	}}
	if visitor.Visit(root); inAllOf { // Such rules cannot be compiled apart from the others.
		return &ruleTree{own: sync.OnceValue(func() *cel.Validator { return cel.NewValidator(root, true, celconfig.PerCallLimit) })}
	}
	return rulesAt(root, true)
}

func rulesAt(s *structuralschema.Structural, isRoot bool) *ruleTree {
	if s == nil {
		return nil
	}
	t := &ruleTree{}
	if s.Type != "" { // The server passes over what lies below a field without a type.
		t.items = rulesAt(s.Items, false)
		if s.AdditionalProperties != nil {
			t.values = rulesAt(s.AdditionalProperties.Structural, false)
		}
		for name, property := range s.Properties {
			if below := rulesAt(&property, false); below != nil {
				if t.properties == nil {
					t.properties = map[string]*ruleTree{}
				}
				t.properties[name] = below
			}
		}
	}
	if len(s.XValidations) == 0 && t.items == nil && t.values == nil && t.properties == nil {
		return nil
	}
	t.own = sync.OnceValue(func() *cel.Validator {
		if len(s.XValidations) == 0 {
			return &cel.Validator{Schema: s}
		}
		alone := s.DeepCopy()
		dropRules := structuralschema.Visitor{Structural: func(inner *structuralschema.Structural) bool {
			inner.XValidations = nil
			return true
		}}
		dropRules.Visit(alone)
		alone.XValidations = s.XValidations
		return cel.NewValidator(alone, isRoot || s.XEmbeddedResource, celconfig.PerCallLimit)
	})
	return t
}

// validatorFor has all the rules that some values of the node reach. It may be nil, which accepts anything.
func (t *ruleTree) validatorFor(values ...any) *cel.Validator {
	if t == nil || len(values) == 0 || t.own() == nil {
		return nil
	}
	validator := *t.own()
	if t.items == nil && t.values == nil && t.properties == nil {
		return &validator
	}
	var items, free []any
	named := map[string][]any{}
	for _, value := range values {
		items = append(items, model.List(value)...)
		for name, field := range model.Map(value) {
			if free = append(free, field); t.properties[name] != nil {
				named[name] = append(named[name], field)
			}
		}
	}
	validator.Items, validator.AdditionalProperties = t.items.validatorFor(items...), t.values.validatorFor(free...)
	validator.Properties = make(map[string]cel.Validator, len(named))
	for name, fields := range named {
		if below := t.properties[name].validatorFor(fields...); below != nil {
			validator.Properties[name] = *below
		}
	}
	return &validator
}
