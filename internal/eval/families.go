package eval

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/admission"
	"github.com/gitlint/gitlint/internal/eval/facts/changes"
	"github.com/gitlint/gitlint/internal/eval/facts/crds"
	"github.com/gitlint/gitlint/internal/eval/facts/expressions"
	"github.com/gitlint/gitlint/internal/eval/facts/images"
	"github.com/gitlint/gitlint/internal/eval/facts/limits"
	"github.com/gitlint/gitlint/internal/eval/facts/listeners"
	"github.com/gitlint/gitlint/internal/eval/facts/listeners/listen"
	"github.com/gitlint/gitlint/internal/eval/facts/operators"
	"github.com/gitlint/gitlint/internal/eval/facts/order"
	"github.com/gitlint/gitlint/internal/eval/facts/owners"
	"github.com/gitlint/gitlint/internal/eval/facts/references"
	"github.com/gitlint/gitlint/internal/eval/facts/root"
	"github.com/gitlint/gitlint/internal/eval/facts/snapshot"
	"github.com/gitlint/gitlint/internal/eval/facts/traffic"
	"github.com/gitlint/gitlint/internal/eval/facts/values"
	"github.com/gitlint/gitlint/internal/eval/facts/variables"
	"github.com/gitlint/gitlint/internal/eval/facts/workloads"
	"github.com/gitlint/gitlint/internal/model"
)

// families has each family by its key in `input.internal`, which is also what a rule `needs`.
var families = map[string]Family{
	"admission":   family(admission.Build).readingAnswers(),
	"changes":     family(changes.Build),
	"crds":        family(crds.Build),
	"expressions": family(expressions.Build),
	"images":      family(images.Build),
	"limits":      family(limits.Build).readingAnswers(),
	"listeners":   family(listeners.Build),
	"operators":   family(operators.Build),
	"owners":      family(owners.Build),
	"order":       family(order.Build),
	"references":  family(references.Build),
	"root":        family(root.Build),
	"snapshot":    family(snapshot.Build),
	"traffic":     family(traffic.Build),
	"values":      family(values.Build),
	"variables":   family(variables.Build),
	"workloads":   family(workloads.Build),
}

// optionTypes has the check for each type of option, so that a bad config fails before any render.
var optionTypes = map[facts.OptionType]func(value any) error{
	workloads.LeastMemory.Type: workloads.LeastMemory.Check,
	listen.Servers.Type:        listen.Servers.Check,
	listen.NodePorts.Type:      listen.NodePorts.Check,
	operators.Table.Type:       operators.Table.Check,
}

// Family is the facts of one package.
type Family struct {
	// Type is that of Build's result, against which the tests check the rules.
	Type  reflect.Type
	Build func(context.Context, *facts.Source) (any, error)
	// ReadsAnswers is true where Build needs the source's Answers also without a change. A base, which has none, is
	// validated only for such a family.
	ReadsAnswers bool
}

func (f Family) readingAnswers() Family {
	f.ReadsAnswers = true
	return f
}

func family[T any](build func(context.Context, *facts.Source) (T, error)) Family {
	untyped := func(ctx context.Context, source *facts.Source) (any, error) { return build(ctx, source) }
	return Family{Type: reflect.TypeFor[T](), Build: untyped}
}

// gather builds what the built-in rules see: the published input, and under `internal` each family that
// one of them needs. All that renders or downloads happens here, so the rules are a pure function of it.
// The families are built side by side, and so only read their source.
func gather(ctx context.Context, source *facts.Source, published *facts.Input) (map[string]any, error) {
	names := slices.DeleteFunc(model.SortedKeys(families), func(name string) bool { return !source.Needs[name] })
	built, errs := make([]any, len(names)), make([]error, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() {
			given := *source
			if !families[name].ReadsAnswers && source.Change == nil {
				given.Answers = model.Answers{}
			}
			built[i], errs[i] = families[name].Build(ctx, &given)
			built[i] = regoValue(built[i])
		})
	}
	in, _ := regoValue(published).(map[string]any)
	all.Wait()
	internal := map[string]any{}
	for i, name := range names {
		if errs[i] != nil {
			return nil, fmt.Errorf("gather %s: %w", name, errs[i])
		}
		internal[name] = built[i]
	}
	in["internal"] = internal
	return in, nil
}
