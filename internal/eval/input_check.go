package eval

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"
)

// typedInput is the package that stands in for `input` while rules are checked against its schema.
const typedInput = "gitlint_typed_input"

// checkInputUse reports each use of `input` in a package under gitlint that the input's schema rules
// out. OPA's own schema check takes the values of a map such as input.objects for anything at all,
// so the type is handed over as the result of a function that is never called.
func checkInputUse(modules map[string]*ast.Module, inputType types.Type) error {
	declaration := &ast.Builtin{
		Name: typedInput + "_of", Decl: types.NewFunction(nil, inputType),
	}
	stub, err := ast.ParseModule(typedInput, "package "+typedInput+"\nvalue := "+declaration.Name+"()")
	if err != nil {
		return err
	}
	modules = maps.Clone(modules)
	modules[typedInput] = stub
	compiler := sandboxCompiler(declaration).WithOnlyStagesUpTo(ast.StageCheckTypes).
		WithStageAfterID(ast.StageResolveRefs, ast.CompilerStageDefinition{Name: "TypeInput", MetricName: "type_input", Stage: redirectInput})
	if compiler.Compile(modules); compiler.Failed() {
		return explain(compiler.Errors)
	}
	return nil
}

func redirectInput(compiler *ast.Compiler) *ast.Error {
	for _, module := range compiler.Modules {
		if packageSteps(module)[0] != "gitlint" {
			continue
		}
		for _, r := range module.Rules {
			ast.WalkTerms(r, func(term *ast.Term) bool {
				if ref, isRef := term.Value.(ast.Ref); isRef && ref.HasPrefix(ast.InputRootRef) {
					root := dataRef(typedInput, "value")
					root[0] = ast.VarTerm("data").SetLocation(term.Location)
					term.Value = root.Concat(ref[1:])
				}
				return false
			})
		}
	}
	return nil
}

// regoType follows the conversion in value.go. A struct that holds itself is anything from there on.
func regoType(t reflect.Type, parents []reflect.Type) types.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return regoType(t.Elem(), parents)
	case reflect.Interface:
		return types.A
	case reflect.String:
		return types.S
	case reflect.Bool:
		return types.B
	case reflect.Slice, reflect.Array:
		return types.NewArray(nil, regoType(t.Elem(), parents))
	case reflect.Map:
		return types.NewObject(nil, types.NewDynamicProperty(types.S, regoType(t.Elem(), parents)))
	case reflect.Struct:
		if slices.Contains(parents, t) {
			return types.A
		}
		var properties []*types.StaticProperty
		for _, field := range fieldsOf(t) {
			fieldType := regoType(t.FieldByIndex(field.index).Type, append(parents, t))
			properties = append(properties, types.NewStaticProperty(field.name, fieldType))
		}
		return types.NewObject(properties, nil)
	default:
		return types.N
	}
}

// removedKeys were keys of the input in version 0.1. A rule that read one would pass without checking.
var removedKeys = strings.Fields(`autoscaled bad_labels bounded deletions dependency_cycles early_resources
	helm_controllers hook_containers hook_jobs hook_minimum host_listeners idle_patches immutable_changes insecure_pods
	limit_changes live_resources missing_dependencies odd_quantities pod_needs quotas quoted_false_values
	release_actions release_changes repeated_values resource_faults shared_objects shared_releases
	undefined_variables unserved_apis unused_values upgrades webhook_routes`)

func removal(key string) string {
	return "input." + key + " has left the input; gitlint's CHANGELOG.md says what to read in its place"
}

// checkRemovedKeys sees what checkInputUse does not: helpers in any package, and object.get.
func checkRemovedKeys(modules map[string]*ast.Module) error {
	var refusals []error
	check := func(root, key *ast.Term) {
		if path, isPath := key.Value.(*ast.Array); isPath && path.Len() > 0 {
			key = path.Elem(0)
		}
		if name, _ := key.Value.(ast.String); root.String() == "input" && slices.Contains(removedKeys, string(name)) {
			refusals = append(refusals, fmt.Errorf("%s: %s", position(root.Location), removal(string(name))))
		}
	}
	checkCall := func(call []*ast.Term) {
		if len(call) > 2 && call[0].Value.Compare(ast.ObjectGet.Ref()) == 0 {
			check(call[1], call[2])
		}
	}
	visitor := ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Ref:
			check(node[0], node[min(1, len(node)-1)])
		case ast.Call:
			checkCall(node)
		case *ast.Expr:
			terms, _ := node.Terms.([]*ast.Term)
			checkCall(terms)
		}
		return false
	})
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		visitor.Walk(modules[file])
	}
	return errors.Join(refusals...)
}
