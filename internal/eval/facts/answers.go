package facts

import (
	"context"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Server answers as a cluster's API server would. With a base, which may be nil, it judges updates too.
type Server func(ctx context.Context, head, base *cluster.Index) (*model.Answers, error)

// AskAhead has the Server work while other facts are built. The caller must wait before it drops the Source.
func (s *Source) AskAhead(ctx context.Context) (wait func()) {
	var asking sync.WaitGroup
	asking.Go(func() { s.ask(ctx) })
	return asking.Wait
}

func (s *Source) ask(ctx context.Context) {
	s.asked.Do(func() {
		var base *cluster.Index
		if s.Base != nil {
			base = s.Base.Index
		}
		if s.answers = new(model.Answers); s.Server != nil {
			s.answers, s.serverErr = s.Server(ctx, s.Head.Index, base)
		}
	})
}

// Answers asks the Server, once. It leaves out the refusals of updates that Flux would never send.
func (s *Source) Answers(ctx context.Context) (*model.Answers, error) {
	if s.ask(ctx); s.serverErr != nil {
		return nil, s.serverErr
	}
	s.sifted.Do(func() {
		if slices.ContainsFunc(s.answers.Faults, func(fault model.Fault) bool { return fault.OnUpdate }) {
			s.answers.Faults = newComparison(s).sent(s.answers.Faults)
		}
	})
	return s.answers, nil
}

func (c *comparison) sent(faults []model.Fault) []model.Fault {
	var kept []model.Fault
	for _, fault := range faults {
		if after := fault.Object; fault.OnUpdate {
			ignored := ignoredFieldsOf(after, model.List(after.Owner.Object.Manifest, "spec", "ignore"))
			fault.Changes = slices.DeleteFunc(slices.Clone(fault.Changes), ignored.covers)
			if !c.updatedInPlace(c.formerly(after), after) || ignored.covers(fault.Path) || fault.Kind == model.Immutable && len(fault.Changes) == 0 {
				continue
			}
		}
		kept = append(kept, fault)
	}
	return kept
}

func (c *comparison) formerly(object *model.Object) *model.Object {
	return c.Base.Find(object.Group(), object.Kind, object.Namespace, object.Name)
}

func (c *comparison) updatedInPlace(before, after *model.Object) bool {
	// A chart's object that only one phase renders has the release's revision in its name.
	return inInventory(before) && inInventory(after) && after.Phase == "" && !c.Head.IsRepeat(after) && !neverReapplied(after) &&
		!valuesObscured(before.Owner, after.Owner) && c.deletionOf(before) == nil
}
