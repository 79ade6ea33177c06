package eval

import (
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/worker"
)

// defaultLimits bounds what the user's policies may spend on one cluster, or on their tests.
var defaultLimits = worker.Limits{Time: 20 * time.Second, Memory: 1 << 30}

// withheld are the built-in functions that reach outside the input. The two for JSON schemas would
// follow a $ref to any file or URL.
var withheld = []string{"http.send", "net.lookup_ip_addr", "opa.runtime", "json.match_schema", "json.verify_schema"}

// sandboxCompiler compiles the user's policies, which a pull request can edit.
func sandboxCompiler(extra ...*ast.Builtin) *ast.Compiler {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, func(b *ast.Builtin) bool { return slices.Contains(withheld, b.Name) })
	capabilities.Builtins = slices.Concat(capabilities.Builtins, parserDeclarations(), extra)
	return ast.NewCompiler().WithCapabilities(capabilities)
}
