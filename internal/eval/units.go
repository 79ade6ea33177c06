package eval

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// Rego's units.parse and units.parse_bytes get the limits of every other quantity.
func init() { //nolint:gochecknoinits // OPA's table of functions has no lock, so it can change only now.
	for _, name := range []string{ast.UnitsParse.Name, ast.UnitsParseBytes.Name} {
		parse := topdown.GetBuiltin(name)
		topdown.RegisterBuiltinFunc(name, func(call topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
			text, _ := operands[0].Value.(ast.String)
			if err := quantity.CheckSize(string(text)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return parse(call, operands, yield)
		})
	}
}
