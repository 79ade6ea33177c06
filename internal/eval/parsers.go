package eval

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/builtins"
	"github.com/open-policy-agent/opa/v1/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// parser is one of the functions that conftest adds to Rego.
type parser struct {
	declaration *ast.Builtin
	call        func(files []Policy, caller *ast.Location, operands []*ast.Term) (any, error)
}

func parsers() []parser {
	declare := func(name string, operands ...types.Type) *ast.Builtin {
		return &ast.Builtin{Name: name, Decl: types.NewFunction(operands, types.A)}
	}
	return []parser{
		{declare("parse_config", types.S, types.S), parseConfig},
		{declare("parse_config_file", types.S), parseConfigFile},
		{declare("parse_combined_config_files", types.NewArray(nil, types.S)), parseCombinedConfigFiles},
	}
}

func parserDeclarations() []*ast.Builtin {
	var declarations []*ast.Builtin
	for _, p := range parsers() {
		declarations = append(declarations, p.declaration)
	}
	return declarations
}

func (p parser) value(files []Policy, caller *ast.Location, operands []*ast.Term) (*ast.Term, error) {
	parsed, err := p.call(files, caller, operands)
	if err != nil {
		return nil, err
	}
	value, err := ast.InterfaceToValue(parsed)
	return ast.NewTerm(value), err
}

func parserBuiltins(files []Policy) map[string]*topdown.Builtin {
	functions := map[string]*topdown.Builtin{}
	for _, p := range parsers() {
		functions[p.declaration.Name] = &topdown.Builtin{
			Decl: p.declaration,
			Func: func(call topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
				value, err := p.value(files, call.Location, operands)
				if err != nil {
					return &topdown.Error{Code: topdown.BuiltinErr, Message: p.declaration.Name + ": " + err.Error(), Location: call.Location}
				}
				return yield(value)
			},
		}
	}
	return functions
}

func parseConfig(_ []Policy, _ *ast.Location, operands []*ast.Term) (any, error) {
	if !slices.Contains([]string{`"yaml"`, `"json"`}, operands[0].String()) {
		return nil, fmt.Errorf("only yaml and json are read, not %s", operands[0])
	}
	text, err := builtins.StringOperand(operands[1].Value, 2)
	if err != nil {
		return nil, err
	}
	return parseDocuments([]byte(text))
}

// parseConfigFile reads only files of the policy folders, from the folder of the calling policy.
func parseConfigFile(files []Policy, caller *ast.Location, operands []*ast.Term) (any, error) {
	relative, err := builtins.StringOperand(operands[0].Value, 1)
	if err != nil {
		return nil, err
	}
	name := path.Join(path.Dir(caller.File), string(relative))
	i := slices.IndexFunc(files, func(file Policy) bool { return path.Clean(file.Name) == name })
	if i < 0 {
		return nil, fmt.Errorf("%s is no YAML or JSON file of a policy folder", name)
	}
	return parseDocuments(files[i].Data)
}

func parseCombinedConfigFiles(files []Policy, caller *ast.Location, operands []*ast.Term) (any, error) {
	names, err := builtins.ArrayOperand(operands[0].Value, 1)
	if err != nil {
		return nil, err
	}
	combined := []any{}
	err = names.Sorted().Iter(func(name *ast.Term) error {
		parsed, err := parseConfigFile(files, caller, []*ast.Term{name})
		documents, several := parsed.([]any)
		if !several {
			documents = []any{parsed}
		}
		for _, document := range documents {
			combined = append(combined, map[string]any{"path": name.Value, "contents": document})
		}
		return err
	})
	return combined, err
}

// parseDocuments gives a list where there are several documents.
func parseDocuments(data []byte) (any, error) {
	if problem := yamlpos.CheckLimits(data); problem != nil {
		return nil, problem
	}
	reader := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	var documents []any
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		var document any
		if err := errors.Join(err, yaml.Unmarshal(text, &document)); err != nil {
			return nil, err
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
	if len(documents) == 1 {
		return documents[0], nil
	}
	return documents, nil
}
