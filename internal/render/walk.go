package render

import (
	"cmp"
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/schedule"
)

// A chain of releases that each wait for the previous one's CRD takes one pass for each link.
const maxPasses = 32

// walk renders one entry. Flux retries until its inputs exist, so the order in which things are
// declared must not matter: passes are repeated until every owner's assumptions hold.
type walk struct {
	renderer *Renderer
	repo     *Repository
	entry    Entry
	apis     *apiCatalog
	// refused has the inputs that are missing by mistake, not because they are made outside Git. It
	// only grows, so that passes come to an end.
	refused map[clusterKey]*manifest.Failure
	// root and owners keep each owner's identity from pass to pass.
	root   *identity
	owners map[clusterKey]*identity
}

func newWalk(r *Renderer, repo *Repository, entry Entry) *walk {
	entry.Base = cmp.Or(entry.Base, ".")
	entry.Kube = kubeVersion(entry)
	w := &walk{renderer: r, repo: repo, entry: entry, refused: map[clusterKey]*manifest.Failure{}, root: newIdentity(), owners: map[clusterKey]*identity{}}
	w.apis = &apiCatalog{entry: &w.entry, sets: map[string]*apiSet{}}
	return w
}

func (w *walk) run(ctx context.Context) (*Result, error) {
	var last *pass
	_, err := schedule.Settle(maxPasses, func() (bool, error) {
		last = newPass(w, last)
		if err := last.run(ctx); err != nil {
			return false, err
		}
		return w.review(last), nil
	})
	if err != nil {
		return nil, err
	}
	return last.finish(), nil // It gives a gap to each result that does not hold.
}

// review checks each result of a pass against what the whole pass found, and reports whether all hold.
func (w *walk) review(p *pass) (settled bool) {
	p.now.flux, settled = p.now.readFlux(), true
	for _, done := range p.done {
		result, home := done.result, p.now.named(done.home)
		result.holds = !slices.ContainsFunc(result.assumptions, func(holds assumption) bool { return !holds(p.now) })
		for _, key := range result.wentWithout {
			if at := (clusterKey{done.home, key}); home.Get(key) == nil {
				if w.refused[at] == nil {
					w.refused[at] = home.nearMiss(key)
				}
				result.holds = result.holds && w.refused[at] == nil
			}
		}
		settled = settled && result.holds
	}
	return settled
}

func (w *walk) identityOf(home string, ref model.Ref) *identity {
	at := clusterKey{home, cluster.IDOf(ref)}
	if w.owners[at] == nil {
		w.owners[at] = newIdentity()
	}
	return w.owners[at]
}
