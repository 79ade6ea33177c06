package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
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
	// data has the keys of each ConfigMap and Secret that an owner has read.
	data once.Map[*model.Object, map[string]cluster.Entry]
}

func newWalk(r *Renderer, repo *Repository, entry Entry) *walk {
	entry.Base = cmp.Or(entry.Base, ".")
	entry.Kube = kubeVersion(entry)
	w := &walk{
		renderer: r, repo: repo, entry: entry, refused: map[clusterKey]*manifest.Failure{}, root: newIdentity(),
		owners: map[clusterKey]*identity{},
	}
	w.apis = &apiCatalog{entry: &w.entry, sets: map[string]*apiSet{}}
	return w
}

func (w *walk) run(ctx context.Context) (*Result, error) {
	var last *pass
	for range maxPasses {
		last = newPass(w, last)
		if err := last.run(ctx); err != nil {
			return nil, err
		}
		if w.review(last) {
			break
		}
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

const (
	maxDepth  = 50
	maxOwners = 20_000
	// Jobs mostly wait, for a download or for a core.
	jobsAtOnce = 12
)

// pass renders every owner once.
type pass struct {
	walk *walk
	// now is what this pass has rendered so far. earlier is what the pass before it did, or nil.
	now, earlier *state
	root         rootFacts
	earlierRoot  rootFacts
	done         []finished
	// liveInputs has the result's field of that name for each owner.
	liveInputs map[*model.Owner]string
	// queued counts the jobs, done or not.
	queued int
}

// job is one Kustomization, HelmRelease or ResourceSet to render.
type job struct {
	object   *model.Object
	identity *identity
	// home names the cluster that holds the object.
	home  string
	depth int
}

type finished struct {
	home   string
	owner  *model.Owner
	target *draft
	result *result
}

// stage says which jobs a wave tries, and what they may go without.
type stage struct {
	releases bool
	urgency  urgency
}

// Releases come late, since they need the cluster's CRDs and seldom make another's input.
var stages = []stage{{false, waitForAll}, {false, waitForSource}, {true, waitForSource}, {false, waitForNothing}, {true, waitForNothing}}

func newPass(w *walk, previous *pass) *pass {
	p := &pass{walk: w, now: newState(&w.entry, w.apis), liveInputs: map[*model.Owner]string{}, queued: 1}
	if previous != nil {
		p.earlier, p.earlierRoot = previous.now, previous.root
	}
	return p
}

func (p *pass) run(ctx context.Context) error {
	jobs, err := p.renderRoot(ctx)
	if err != nil {
		return err
	}
	sameRoot := reflect.DeepEqual(p.root, p.earlierRoot)
	return waves[job, *result, stage]{
		Stages: stages, Parallel: jobsAtOnce, Accept: p.accept,
		Begin: func() {
			p.now.flux = p.now.readFlux()
			p.walk.renderer.builder.Memo.Expect(p.queued)
		},
		Try: func(ctx context.Context, j job, at stage) (*result, error) {
			if j.object.Is(model.HelmGroup, "HelmRelease") != at.releases {
				return nil, errWait
			}
			if last := j.identity.last; sameRoot && last != nil && last.holds && last.owner.Object == j.object {
				return last, nil
			}
			return p.render(ctx, j, p.earlier, at.urgency)
		},
	}.Run(ctx, jobs)
}

// render calls the function for the owner's kind. An error is an interrupt, or errWait.
func (p *pass) render(ctx context.Context, j job, earlier *state, urgency urgency) (*result, error) {
	w := p.walk
	in := &lookup{
		entry: &w.entry, repo: w.repo, root: p.root, object: j.object, isRoot: j.depth == 0,
		home: j.home, now: p.now, earlier: earlier, refused: w.refused, urgency: urgency, data: &w.data,
	}
	out := newResult(j.object, j.identity)
	out.owner.Synthetic = in.isMadeUp()
	var err error
	switch {
	case j.depth > maxDepth:
		err = &model.LimitError{What: "the depth of the Flux graph", Limit: fmt.Sprint(maxDepth, " levels")}
	case p.queued > maxOwners:
		err = &model.LimitError{What: "the number of Kustomizations and releases in a cluster", Limit: fmt.Sprint(maxOwners)}
	case j.object.Kind == "HelmRelease":
		err = w.renderer.release(ctx, in, out)
	case j.object.Kind == "ResourceSet":
		err = w.renderer.resourceSet(ctx, in, out)
	default:
		err = w.renderer.kustomization(ctx, in, out)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errWait):
		return nil, err
	case err != nil && !errors.Is(err, errNoted):
		out.failures = append(out.failures, ownerFailure{err: err})
	}
	out.owner.Rendered, out.assumptions, out.wentWithout = err == nil, in.assumptions, in.wentWithout
	return out, nil
}

// accept adds a result's objects to their cluster, and returns the owners among them.
func (p *pass) accept(j job, r *result) []job {
	owner, home := j.identity.publish(r), p.now.named(j.home)
	target := p.now.ensure(targetName(j.home, j.object), home)
	target.Cluster.Owners = append(target.Cluster.Owners, owner)
	home.owners[cluster.IDOf(owner.Ref)], p.liveInputs[owner] = owner, r.liveInputs
	p.done = append(p.done, finished{home: j.home, owner: owner, target: target, result: r})
	var following []job
	for _, object := range owner.Objects {
		target.add(object)
		key := cluster.IDOf(object.Ref)
		// Where the declared root has another path than the cluster's folder, Flux follows that too.
		if known, queued := target.owners[key]; queued && (known == nil || !known.Synthetic) || !isOwner(object) {
			continue
		}
		target.owners[key] = nil
		following = append(following, job{
			object: object, identity: p.walk.identityOf(target.Cluster.Name, object.Ref), home: target.Cluster.Name,
			depth: j.depth + 1,
		})
	}
	p.queued += len(following)
	return following
}

func isOwner(object *model.Object) bool {
	applied := object.Hook == nil || object.Hook.RunsOn("pre-install", "post-install", "pre-upgrade", "post-upgrade")
	return applied && (isKustomization(object.Ref) || object.Is(model.HelmGroup, "HelmRelease") || object.Is(model.OperatorGroup, "ResourceSet"))
}

func isKustomization(ref model.Ref) bool { return ref.Is(model.KustomizeGroup, "Kustomization") }

// finish settles what only the whole cluster can tell.
func (p *pass) finish() *Result {
	recipes := map[*model.Owner]*recipe{}
	for _, done := range p.done {
		recipes[done.owner] = done.result.recipe
		if !done.result.holds {
			done.owner.Rendered = false
			done.result.failures, done.result.unknowns = []ownerFailure{{err: errUnsettled}}, nil
		}
	}
	controllers := map[string]map[string]arguments{}
	for _, done := range p.done {
		for i, dependency := range done.owner.DependsOn {
			done.owner.DependsOn[i].Found = p.now.named(done.home).owners[cluster.IDOf(dependency.Ref)]
		}
		if controllers[done.home] == nil {
			home := p.now.named(done.home)
			controllers[done.home] = map[string]arguments{
				kustomizeController: p.now.argumentsOf(kustomizeController, home),
				helmController:      p.now.argumentsOf(helmController, home),
			}
		}
		if !p.walk.entry.Fragment {
			done.result.failures = append(done.result.failures, denied(done.owner.Object, done.result.gitBases, controllers[done.home])...)
		}
		done.target.Cluster.Gaps = append(done.target.Cluster.Gaps, p.gapsOf(done)...)
	}
	return &Result{Clusters: p.now.finish(), Rerenderer: &rerenderer{renderer: p.walk.renderer, repo: p.walk.repo, recipes: recipes}}
}
