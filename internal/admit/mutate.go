package admit

import (
	"context"

	"github.com/gitlint/gitlint/internal/model"
)

// A mutation is a mutator that gitlint runs. It gives nil for a request that it does not match, and
// otherwise a function that changes a copy of the stored object.
type mutation func(*request) func(ctx context.Context, stored map[string]any) error

// mutateLink writes what each mutation changes into the request, for the later links and for the rules.
func (c *check) mutateLink() link {
	if len(c.mutations) == 0 {
		return nil
	}
	return func(ctx context.Context, r *request) error {
		for _, match := range c.mutations {
			change := match(r)
			if change == nil || r.unsent {
				continue
			}
			before, err := c.stored(ctx, r)
			if before == nil || err != nil {
				return err
			}
			after := model.Clone(before)
			if err := change(ctx, after); err != nil {
				return err
			}
			for _, difference := range (model.Comparison{}).Differences(before, after) {
				r.set(difference.Path, difference.After)
			}
		}
		return nil
	}
}

// set changes one field. The rules find a change to a pod in the template that it is made from.
func (r *request) set(path model.Path, value any) {
	r.Manifest, r.mutated = model.Set(r.Manifest, path, value), true
	if r.answers.Mutated == nil {
		r.answers.Mutated = map[*model.Object]map[string]any{r.object: r.object.Manifest}
	}
	r.answers.Mutated[r.object] = model.Set(r.answers.Mutated[r.object], r.at.With(path...), value)
}
