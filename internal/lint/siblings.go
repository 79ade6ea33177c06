package lint

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// mostSiblings keeps the cost of a fleet from growing with the square of its clusters.
const mostSiblings = 3

// siblingsOf renders, on demand, the clusters whose folders lie nearest to a root's. The view records what they
// read, so a cached outcome depends on its siblings only if a rule asked about them. A remote cluster has none.
func (v *view) siblingsOf(root *cluster.Root) facts.Siblings {
	if root == nil {
		return nil
	}
	shared := func(other model.EntryPoint) (n int) {
		for n < min(len(other.Path), len(root.Entry.Path)) && other.Path[n] == root.Entry.Path[n] {
			n++
		}
		return n
	}
	var rendered []*model.Cluster
	return func(ctx context.Context) iter.Seq2[*model.Cluster, error] {
		others := slices.DeleteFunc(slices.Clone(v.all), func(other model.EntryPoint) bool { return other.Name == root.Entry.Name })
		slices.SortStableFunc(others, func(a, b model.EntryPoint) int { return cmp.Compare(shared(b), shared(a)) })
		return func(yield func(*model.Cluster, error) bool) {
			for i, other := range others[:min(len(others), mostSiblings)] {
				if i == len(rendered) {
					result, _, err := v.renderFrom(ctx, other)
					if err != nil {
						yield(nil, err)
						return
					}
					rendered = append(rendered, result.Clusters[0])
				}
				if !yield(rendered[i], nil) {
					return
				}
			}
		}
	}
}
