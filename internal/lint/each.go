package lint

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// rendered is one entry point's clusters: its own, then the remote ones.
type rendered struct {
	*render.Result
	entry model.EntryPoint
	root  *cluster.Root
	// scope is nil where all of it is reported on.
	scope *scope
	// before is the entry point in the base, or nil.
	before *rendered
}

func (r *rendered) reads(part string) bool { return r != nil && anyReads(r.Clusters, part) }

func (r *rendered) masks() *secret.Masks {
	if r.before == nil {
		return secret.Of(r.Clusters...)
	}
	return secret.Of(slices.Concat(r.Clusters, r.before.Clusters)...)
}

// render renders an entry point, and its version in the base.
func (v *view) render(ctx context.Context, entry model.EntryPoint) (_ *rendered, err error) {
	out := &rendered{entry: entry}
	var both errgroup.Group
	if old := v.base.counterpart(entry); old != nil {
		both.Go(func() (err error) {
			out.before, err = v.base.render(ctx, *old)
			return err
		})
	}
	out.Result, out.root, err = v.renderFrom(ctx, entry)
	if err = cmp.Or(both.Wait(), err); err != nil {
		return nil, err
	}
	var oldRoot *cluster.Root
	if out.before != nil {
		oldRoot = out.before.root
	}
	next, err := discover.Handover(out.root, oldRoot, v.all)
	if next != nil {
		out.Result, out.root, err = v.renderFrom(ctx, *next)
	}
	if err != nil {
		return nil, err
	}
	if next != nil {
		out.Clusters[0].Gaps = append(out.Clusters[0].Gaps, discover.HandoverGap(entry, *next))
	}
	if !v.isWhole(entry) {
		out.scope, err = v.newScope(ctx, out.Result)
	}
	return out, err
}

func (v *view) renderFrom(ctx context.Context, start model.EntryPoint) (*render.Result, *cluster.Root, error) {
	entry, err := v.entry(start)
	if err != nil {
		return nil, nil, err
	}
	v.options.Progress("rendering " + start.Name)
	result, err := v.renderEnough(ctx, entry)
	// A change that first states Flux's version does not move it, unless the base shows another.
	stated := render.ParseFluxVersion(v.stated(start).FluxVersion, model.FromConfig)
	if err == nil && result.Clusters[0].Flux.Origin == model.Assumed && stated != (model.Version{}) {
		entry.Flux = stated
		result, err = v.renderEnough(ctx, entry)
	}
	if err == nil {
		err = v.addGenerated(ctx, result.Clusters)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("render %s: %w", start.Name, err)
	}
	secret.HideNames(result.Clusters)
	return result, &cluster.Root{Entry: start, Repo: v.repo, Cluster: result.Clusters[0]}, nil
}

// step is what one entry point adds to a run.
type step[T any] struct {
	Value T
	// Used is false where the entry point was rendered only to learn what it reads.
	Used bool
	// Read are the parts, strays and folders beside clusters that it reads.
	Read []string
	// Survey is filled in a fleet.
	Survey survey
	// Notes are about its sources, and masked.
	Notes []string
}

// eachRendered renders the clusters that the PATHs concern, then what none of them reads, and hands
// each to use as soon as it is there, so that only a few are in memory at a time.
func eachRendered[T any](ctx context.Context, v *view, use func(context.Context, *view, *rendered) (T, error)) ([]T, error) {
	guessed := v.beside()
	beside := slices.Sorted(maps.Keys(guessed))
	take := func(ctx context.Context, v *view, entry model.EntryPoint) (s step[T], err error) {
		var noted source.Notes
		ctx = noted.Collect(ctx)
		if v.fleet != nil {
			if s.Survey, err = v.survey(ctx, entry); err != nil || !s.Survey.Reads || !v.inShard(entry) && v.selection.Shard > 1 {
				return s, err
			}
		}
		result, err := v.render(ctx, entry)
		if err != nil {
			return s, err
		}
		s.Read = slices.DeleteFunc(slices.Concat(v.parts, v.strays, beside), func(part string) bool { return !result.reads(part) })
		// A cluster that stops reading a part may delete what came from it.
		concerned := result.scope == nil || slices.ContainsFunc(v.parts, result.reads) ||
			slices.ContainsFunc(v.parts, result.before.reads)
		if v.fleet != nil {
			s.Survey, concerned = v.surveyOf(result.Clusters, true), concerned || slices.Contains(v.parts, ".")
		}
		if s.Used = v.inShard(entry) && concerned; s.Used {
			s.Value, err = use(ctx, v, result)
		}
		s.Notes = result.masks().Notes(noted.All())
		return s, err
	}
	run := func(entries []model.EntryPoint) ([]step[T], error) {
		steps := make([]step[T], len(entries))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(v.options.Jobs)
		for i, entry := range entries {
			// Only a render shows whether a cluster of another shard reads a part, or a folder beside it.
			if !v.inShard(entry) && v.fleet == nil && (len(v.parts)+len(beside) == 0 || v.selection.Shard > 1) {
				continue
			}
			group.Go(func() (err error) {
				steps[i], err = remembered(ctx, v, entry, beside, take)
				return err
			})
		}
		return steps, group.Wait()
	}
	steps, err := run(v.picked)
	if err == nil && v.fleet != nil {
		steps, err = inFleet(v, steps, run)
	}
	if err != nil {
		return nil, err
	}
	isRead := func(part string) bool {
		return slices.ContainsFunc(steps, func(s step[T]) bool { return slices.Contains(s.Read, part) })
	}
	// A part that only the base reads has been judged with its former cluster.
	wasCompared := v.base != nil && slices.ContainsFunc(steps, func(s step[T]) bool { return s.Used })
	if err := v.findFragments(guessed, isRead); err != nil && !wasCompared {
		return nil, err
	}
	more, err := run(v.fragments)
	var values []T
	for _, s := range slices.Concat(steps, more) {
		v.sourceNotes = append(v.sourceNotes, s.Notes...)
		if s.Used {
			values = append(values, s.Value)
		}
	}
	return values, err
}

// beside has the folders in the PATHs that lie among clusters and look like none, as Layout.Beside has.
func (v *view) beside() map[string]bool {
	if v.selection.Cluster != "" || v.fleet != nil {
		return nil
	}
	beside := v.layout.Beside(v.all)
	maps.DeleteFunc(beside, func(dir string, _ bool) bool { return !v.inPaths(dir) || slices.Contains(v.parts, dir) })
	return beside
}

// findFragments splits what no cluster reads into what can be rendered by itself.
func (v *view) findFragments(guessed map[string]bool, isRead func(string) bool) error {
	beside := slices.Sorted(maps.Keys(guessed))
	for _, part := range slices.Concat(v.parts, beside) {
		if v.selection.Shard > 1 || isRead(part) || v.fleet != nil && part == "." {
			continue
		}
		var found []model.EntryPoint
		if v.fleet == nil { // Alone, a folder would pass without the fleet's quotas and policies.
			found = v.layout.Fragments(part)
		}
		for _, fragment := range found {
			fragment.Guessed = guessed[part]
			v.fragments = append(v.fragments, fragment)
		}
		if (len(found) == 0 || v.selection.Cluster != "") && !slices.Contains(beside, part) {
			v.unread = append(v.unread, part)
		}
	}
	v.strays = slices.DeleteFunc(v.strays, func(dir string) bool {
		return isRead(dir) || slices.ContainsFunc(beside, func(above string) bool { return tree.Within(dir, above) })
	})
	if len(v.unread) == len(v.selection.Paths) || len(v.unread) > 0 && v.selection.Cluster != "" {
		if v.fragments = nil; v.fleet != nil {
			return fmt.Errorf("%w in %s: no cluster of the fleet reads it", errNothingToLint, strings.Join(v.unread, ", "))
		}
		return fmt.Errorf("%w in %s: no cluster reads it, and it holds no manifests to render by themselves",
			errNothingToLint, strings.Join(v.unread, ", "))
	}
	return nil
}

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
		ctx = new(source.Notes).Collect(ctx) // They are not about this cluster, whose masks would not fit them.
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
