package gate

import (
	"cmp"
	"context"

	"github.com/gitlint/gitlint/internal/model"
)

// Removals places what a verdict names of the base on the lines of the change that took it away. A file
// that the change deleted keeps its old position.
func (c *Change) Removals(ctx context.Context, verdict model.Verdict) ([]model.Related, error) {
	var related []model.Related
	for _, at := range verdict.Related {
		if !at.InBase {
			continue
		}
		old, err := c.Base.position(ctx, at)
		if err != nil {
			return nil, err
		}
		line, changed, err := c.inWorkTree(old, true)
		if err == nil && !changed {
			line, err = c.cause(ctx, model.Verdict{Subject: at.Object, At: at})
		}
		if err != nil {
			return nil, err
		}
		position := *cmp.Or(line, &old)
		position.Column = max(position.Column, 1)
		related = append(related, model.Related{Label: at.Label, Location: position})
	}
	return related, nil
}
