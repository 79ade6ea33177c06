package eval

import (
	"context"
	"fmt"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/model"
)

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

// limits bounds what the user's policies may spend on one cluster, or on their tests.
type limits struct {
	time time.Duration
	// heapGrowth is in bytes.
	heapGrowth uint64
}

var defaultLimits = limits{time: 20 * time.Second, heapGrowth: 1 << 30}

// within runs work under the limits. OPA cannot interrupt every built-in function, so work that does
// not stop soon after a limit is passed is left behind.
func within[T any](ctx context.Context, l limits, work func(context.Context) ([]T, error)) ([]T, error) {
	ctx, stop := l.enforce(ctx)
	defer stop()
	var results []T
	done := make(chan error, 1)
	go func() {
		var err error
		results, err = work(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return results, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return results, err
	case <-time.After(2 * time.Second):
		return nil, context.Cause(ctx)
	}
}

// enforce returns a context that ends, with a *model.LimitError as its cause, once a limit is passed.
func (l limits) enforce(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithTimeoutCause(ctx, l.time, &model.LimitError{What: "the policy's time", Limit: l.time.String()})
	ctx, cancel := context.WithCancelCause(ctx)
	ceiling := heapBytes() + l.heapGrowth
	go func() {
		ticker := time.NewTicker(20 * time.Millisecond)
		defer ticker.Stop()
		for heapBytes() <= ceiling {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
		cancel(&model.LimitError{What: "the policy's memory", Limit: fmt.Sprintf("%d MiB", l.heapGrowth>>20)})
	}()
	return ctx, stop
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
