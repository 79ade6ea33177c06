package render

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// walk is what one pass over a cluster hands to the next. Flux retries until its inputs exist, so
// the order in which things are declared must not matter.
type walk struct {
	*Renderer
	Entry
	repo     *Repository
	previous *pass
	// sound has the previous pass's tasks that need not be done again, by their objects.
	sound map[*model.Object]*task
	// apis has the APIs of each site's CRDs. It only grows, so that passes come to an end.
	apis   map[string]*apiSet
	apisMu sync.Mutex
	// refused has the inputs that are missing by mistake, not because they are made outside Git.
	refused map[siteKey]*manifest.Failure
}

func newWalk(r *Renderer, repo *Repository, entry Entry) *walk {
	entry.Base = cmp.Or(entry.Base, ".")
	entry.Kube = kubeVersion(entry)
	return &walk{Renderer: r, Entry: entry, repo: repo, apis: map[string]*apiSet{}, refused: map[siteKey]*manifest.Failure{}}
}

// learnFrom reports whether a pass holds up against its own result.
func (w *walk) learnFrom(p *pass) (settled bool) {
	sameRoot := manifest.Digest(manifestOf(p.instance())) == manifest.Digest(manifestOf(p.assumedInstance))
	flux := p.flux()
	w.previous, w.sound, settled = p, map[*model.Object]*task{}, sameRoot
	for _, t := range p.done {
		if !w.holdsUp(t, flux) {
			settled = false
		} else if sameRoot {
			w.sound[t.object] = t
		}
	}
	return settled
}

func (w *walk) holdsUp(t *task, flux model.Flux) bool {
	holds := t.apis == nil || !t.apis.stale() && sameFlux(t.flux, flux)
	for _, key := range t.required {
		if at := (siteKey{t.home.name, key}); t.home.index[key] == nil {
			if w.refused[at] == nil {
				w.refused[at] = t.home.nearMiss(key)
			}
			holds = holds && w.refused[at] == nil
		}
	}
	return holds && !slices.ContainsFunc(t.guesses, func(g guess) bool { return !g.holds(t.home) })
}

// reuse takes over the previous pass's task for the very same object, if that held up.
func (p *pass) reuse(object *model.Object, home *site) *task {
	t := p.sound[object]
	if t != nil {
		t.pass, t.home = p, home
	}
	return t
}

func manifestOf(object *model.Object) map[string]any {
	if object == nil {
		return nil
	}
	return object.Manifest
}

// guess is an answer that a task had to take before everything was rendered.
type guess struct {
	ask    func(*site) []*model.Object
	answer []*model.Object
}

func (g guess) holds(in *site) bool {
	return slices.EqualFunc(g.ask(in), g.answer, func(a, b *model.Object) bool {
		return a == b || manifest.Digest(a.Manifest) == manifest.Digest(b.Manifest)
	})
}
