package admit

import (
	"context"

	"github.com/gitlint/gitlint/internal/model"
)

// Stored sends one object through the plugins and mutations, and returns it as the server would store it.
func Stored(ctx context.Context, cluster *model.Cluster, object *model.Object) (map[string]any, error) {
	c := New(nil).newCheck(Input{Head: cluster})
	r := c.requestFor(object, &model.Answers{})
	for _, next := range chain(c.defaultsLink(), c.mutateLink()) {
		if err := next(ctx, r); err != nil {
			return nil, err
		}
	}
	return c.stored(ctx, r, r.sent)
}
