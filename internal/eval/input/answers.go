package input

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Server answers as a cluster's API server would. With a base, which may be nil, it judges updates too.
type Server func(ctx context.Context, head, base *cluster.Index) (*model.Answers, error)

// Answers asks the Server, once. It leaves out the refusals of updates that Flux would never send.
func (s *Source) Answers(ctx context.Context) (*model.Answers, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	if s.Server == nil {
		return &model.Answers{}, nil
	}
	if s.answers != nil {
		return s.answers, nil
	}
	var base *cluster.Index
	if s.BaseFacts != nil {
		base = s.BaseFacts.Index
	}
	answers, err := s.Server(ctx, s.Facts.Index, base)
	if err != nil {
		return nil, err
	}
	if s.answers = answers; slices.ContainsFunc(answers.Faults, func(fault model.Fault) bool { return fault.OnUpdate }) {
		answers.Faults = newComparison(s).sent(answers.Faults)
	}
	return answers, nil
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
	return c.BaseFacts.Find(object.Group(), object.Kind, object.Namespace, object.Name)
}

func (c *comparison) updatedInPlace(before, after *model.Object) bool {
	// A chart's object that only one phase renders has the release's revision in its name.
	return inInventory(before) && inInventory(after) && after.Phase == "" && !c.Facts.IsRepeat(after) && !neverReapplied(after) &&
		!valuesObscured(before.Owner, after.Owner) && c.deletionOf(before) == nil
}
