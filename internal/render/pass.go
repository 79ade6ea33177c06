package render

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/model"
)

const (
	maxDepth  = 50
	maxOwners = 20_000
	// Tasks mostly wait, for a download or for a core.
	tasksAtOnce = 12
)

// pass renders every owner once, in waves. Tasks of a wave only read what earlier waves made, so
// the result does not depend on their timing.
type pass struct {
	*walk
	sites         []*site
	pending, done []*task
	recipes       map[*model.Owner]*recipe
	root          *model.Owner
	// homes are the sources that mean the work tree, whatever they say.
	homes []objectKey
	// assumedInstance is the FluxInstance from which the root was made.
	assumedInstance *model.Object
	// fluxNow is the version as far as the finished waves show it.
	fluxNow model.Flux
}

func (w *walk) newPass() *pass {
	p := &pass{walk: w, recipes: map[*model.Owner]*recipe{}}
	hub := p.newSite(w.Name, nil)
	hub.cluster.Externals, hub.cluster.Live = w.Externals, w.Live
	for _, external := range w.Externals {
		hub.remember(external, nil)
	}
	return p
}

// urgency says how much a task may go without.
type urgency int

const (
	waitForAll urgency = iota
	waitForSource
	waitForNothing
)

var errWait = errors.New("an input has not been rendered yet")

func (p *pass) run(ctx context.Context) error {
	if err := p.renderRoot(ctx); err != nil {
		return err
	}
	// Releases come late, since they need the cluster's CRDs and seldom make another's input.
	steps := []struct {
		releases bool
		urgency  urgency
	}{{false, waitForAll}, {false, waitForSource}, {true, waitForSource}, {false, waitForNothing}, {true, waitForNothing}}
	for len(p.pending) > 0 {
		for _, step := range steps {
			advanced, err := p.wave(ctx, step.releases, step.urgency)
			if err != nil {
				return err
			}
			if advanced {
				break
			}
		}
	}
	return nil
}

func (p *pass) wave(ctx context.Context, releases bool, urgency urgency) (advanced bool, err error) {
	if p.fluxNow = p.flux(); p.previous != nil {
		p.fluxNow = p.previous.flux()
	}
	p.builder.Memo.Expect(len(p.done) + len(p.pending))
	attempts := make([]*task, len(p.pending))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(tasksAtOnce)
	for i, waiting := range p.pending {
		if waiting.object.Is(model.HelmGroup, "HelmRelease") != releases {
			continue
		}
		if attempts[i] = p.reuse(waiting.object, waiting.home); attempts[i] == nil {
			group.Go(func() (err error) {
				attempts[i], err = waiting.attempt(ctx, urgency)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	waiting := p.pending
	p.pending = nil
	for i, t := range attempts {
		if t == nil {
			p.pending = append(p.pending, waiting[i])
		}
	}
	for _, t := range attempts {
		if t != nil {
			p.accept(t)
			advanced = true
		}
	}
	return advanced, nil
}

// accept adds a finished task's objects to their cluster, and queues the owners among them.
func (p *pass) accept(t *task) {
	t.target = p.siteFor(t)
	t.target.cluster.Owners = append(t.target.cluster.Owners, t.owner)
	t.home.owners[keyOf(t.owner.Ref)], t.target.rendered[t.owner] = t.owner, true
	p.done, p.recipes[t.owner] = append(p.done, t), t.recipe
	for _, object := range t.owner.Objects {
		t.target.add(object, t)
		key := keyOf(object.Ref)
		// Where the declared root has another path than the cluster's folder, Flux follows that too.
		if known, queued := t.target.owners[key]; queued && (known == nil || !known.Synthetic) || !isOwner(object) {
			continue
		}
		t.target.owners[key] = nil
		p.pending = append(p.pending, &task{pass: p, object: object, home: t.target, depth: t.depth + 1})
	}
}

func isOwner(object *model.Object) bool {
	applied := object.Hook == nil || object.Hook.RunsOn("pre-install", "post-install", "pre-upgrade", "post-upgrade")
	return applied && (isKustomization(object.Ref) || object.Is(model.HelmGroup, "HelmRelease") || object.Is(model.OperatorGroup, "ResourceSet"))
}

func isKustomization(ref model.Ref) bool { return ref.Is(model.KustomizeGroup, "Kustomization") }

func (t *task) checkGraphSize() error {
	switch {
	case t.depth > maxDepth:
		return &model.LimitError{What: "the depth of the Flux graph", Limit: fmt.Sprint(maxDepth, " levels")}
	case len(t.done)+len(t.pending) > maxOwners:
		return &model.LimitError{What: "the number of Kustomizations and releases in a cluster", Limit: fmt.Sprint(maxOwners)}
	default:
		return nil
	}
}

// finish settles what only the whole cluster can tell.
func (p *pass) finish() []*model.Cluster {
	flux := p.flux()
	for _, t := range p.done {
		for i, dependency := range t.owner.DependsOn {
			t.owner.DependsOn[i].Found = t.home.owners[keyOf(dependency.Ref)]
		}
		if t.missingSource != nil {
			t.fail(t.explainMissingSource())
		}
		// What a task took from an earlier pass is part of this one too.
		t.replaceObjects(t.home.current)
		t.target.cluster.Gaps = append(t.target.cluster.Gaps, t.gaps...)
		t.owner.Files = slices.Compact(slices.Sorted(slices.Values(t.owner.Files)))
	}
	clusters := make([]*model.Cluster, len(p.sites))
	for i, s := range p.sites {
		s.cluster.Flux = flux
		clusters[i] = s.finish()
	}
	hub := clusters[0]
	if hub.CRDCount = max(hub.CRDCount, p.CRDs); p.Live != nil {
		hub.CRDCount = max(hub.CRDCount, p.Live.CRDCount)
	}
	return clusters
}
