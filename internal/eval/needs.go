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

// document is a part of the input. A plain map[string]any would be converted as a manifest is.
type document map[string]any

func (d document) addFields(from any) {
	value := reflect.Indirect(reflect.ValueOf(from))
	for _, field := range fieldsOf(value.Type()) {
		if held := value.FieldByIndex(field.index); !field.absent(held) {
			d[field.name] = held.Interface()
		}
	}
}

// gather builds what the built-in rules see: the published input, and under `internal` each family that
// one of them needs. All that renders or downloads happens here, so the rules are a pure function of it.
func gather(ctx context.Context, source *facts.Source, published *facts.Input) (document, error) {
	internal := document{}
	in := document{"internal": internal}
	in.addFields(published)
	for _, section := range facts.Sections {
		if !slices.ContainsFunc(fieldsOf(section.Type), func(field inputField) bool { return source.Needs[field.name] }) {
			continue
		}
		built, err := section.Build(ctx, source)
		if err != nil {
			return nil, fmt.Errorf("gather %s: %w", section.Type.Name(), err)
		}
		in.addFields(built)
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		if !source.Needs[name] {
			continue
		}
		built, err := families[name].Build(ctx, source)
		if err != nil {
			return nil, fmt.Errorf("gather %s: %w", name, err)
		}
		internal[name] = built
	}
	return in, nil
}

// mayRead reports whether modules name a key of the input, take the input whole or compute a key.
func mayRead(modules map[string]*ast.Module, key string) bool {
	reads := false
	for _, module := range modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if ref.HasPrefix(ast.InputRootRef) {
				named, isNamed := ref[min(1, len(ref)-1)].Value.(ast.String)
				reads = reads || !isNamed || string(named) == key
			}
			return false
		})
	}
	return reads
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
