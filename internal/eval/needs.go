package eval

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/eval/facts"
)

// builtinInput is what the built-in rules see. The user's rules see only the published part.
type builtinInput struct {
	facts.Input
	Internal familyFacts `json:"internal"`
}

// familyFacts has a type of its own, since a plain map[string]any is converted as a manifest is.
type familyFacts map[string]any

// gather builds the facts that the rules need. All that renders or downloads happens here, so that
// the rules themselves are a pure function of the result.
func gather(ctx context.Context, source *facts.Source) (*builtinInput, error) {
	if source.Needs["server"] {
		defer source.AskAhead(ctx)()
	}
	published, err := facts.Build(ctx, source)
	if err != nil {
		return nil, err
	}
	in := &builtinInput{Input: *published, Internal: familyFacts{}}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		if !source.Needs[name] {
			continue
		}
		if in.Internal[name], err = families[name].Build(ctx, source); err != nil {
			return nil, fmt.Errorf("gather %s: %w", name, err)
		}
	}
	return in, nil
}

// keysRead lists the published keys of the input that modules may read: all of them, where a module
// takes the input whole or computes a key.
func keysRead(modules map[string]*ast.Module) []string {
	var keys []string
	for _, field := range fieldsOf(reflect.TypeFor[facts.Input]()) {
		keys = append(keys, field.name)
	}
	named, whole := map[string]bool{}, false
	for _, module := range modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if !ref.HasPrefix(ast.InputRootRef) {
				return false
			}
			key, isNamed := ref[min(1, len(ref)-1)].Value.(ast.String)
			named[string(key)], whole = true, whole || !isNamed
			return false
		})
	}
	return slices.DeleteFunc(keys, func(key string) bool { return !whole && !named[key] })
}

// isRepeatable looks at every mention of a function, so that one named in a `with` counts too.
func isRepeatable(modules map[string]*ast.Module) bool {
	repeatable := true
	for _, module := range modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			builtin := ast.BuiltinMap[ref.String()]
			// The checks of certificates compare with the clock, and OPA does not mark them.
			repeatable = repeatable && (builtin == nil || !builtin.Nondeterministic && !strings.HasPrefix(builtin.Name, "crypto.x509.parse_and_verify"))
			return false
		})
	}
	return repeatable
}
