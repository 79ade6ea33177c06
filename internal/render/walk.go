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

const (
	// A chain of releases that each wait for the previous one's CRD takes one pass for each link.
	maxPasses = 32
	maxDepth  = 50
	maxOwners = 20_000
	// Jobs mostly wait, for a download or for a core.
	jobsAtOnce = 12
)

// walk renders one entry. Flux retries until its inputs exist, so the order in which things are
// declared must not matter: passes are repeated until every owner's assumptions hold.
type walk struct {
	*Renderer
	repo  *Repository
	entry Entry
	apis  *apiCatalog
	// refused has the inputs that are missing by mistake, not because they are made outside Git. It
	// only grows, so that passes come to an end.
	refused map[clusterKey]*manifest.Failure
	// rootIdentity and identities keep each owner's identity from pass to pass.
	rootIdentity *identity
	identities   map[clusterKey]*identity
	// data has the keys of each ConfigMap and Secret that an owner has read.
	data once.Map[*model.Object, map[string]cluster.Entry]
	// previous is the last finished pass, or nil.
	previous *pass
}

type clusterKey struct {
	cluster string
	key     cluster.ID
}

// Cluster renders one entry. What fails is a gap of the result; the error is for an interrupt or a
// fault of gitlint's own.
func (r *Renderer) Cluster(ctx context.Context, repo *Repository, entry Entry) (*Result, error) {
	entry.Base, entry.Kube = cmp.Or(entry.Base, "."), kubeVersion(entry)
	w := &walk{
		Renderer: r, repo: repo, entry: entry, apis: newAPICatalog(entry), rootIdentity: newIdentity(entry.Name),
		identities: map[clusterKey]*identity{}, refused: map[clusterKey]*manifest.Failure{},
	}
	for range maxPasses {
		p := w.newPass()
		if err := p.run(ctx); err != nil {
			return nil, err
		}
		w.previous = p
		if p.review() {
			break
		}
	}
	return w.previous.finish(), nil // It gives a gap to each result that does not hold.
}

func (w *walk) identityOf(home string, ref model.Ref) *identity {
	at := clusterKey{home, cluster.IDOf(ref)}
	if w.identities[at] == nil {
		w.identities[at] = newIdentity(home)
	}
	return w.identities[at]
}

// pass renders every owner once.
type pass struct {
	*walk
	// drafts has the entry's own cluster first, then those that spec.kubeConfig reaches.
	drafts []*draft
	// flux is as far as the finished waves show it.
	flux model.Flux
	root rootFacts
	done []*result
	// liveInputs has the result's field of that name for each owner.
	liveInputs map[*model.Owner]string
	// queued counts the jobs, done or not.
	queued int
}

func (w *walk) newPass() *pass {
	p := &pass{walk: w, liveInputs: map[*model.Owner]string{}, queued: 1}
	p.ensure(w.entry.Name, nil)
	return p
}

// job is one Kustomization, HelmRelease or ResourceSet to render. The root has the depth 0.
type job struct {
	*identity
	object *model.Object
	depth  int
}

// stage says which jobs a wave tries, and what they may go without.
type stage struct {
	releases bool
	urgency  urgency
}

// Releases come late, since they need the cluster's CRDs and seldom make another's input.
var stages = []stage{
	{false, waitForAll}, {false, waitForSource}, {true, waitForSource}, {false, waitForNothing}, {true, waitForNothing},
}

func (p *pass) run(ctx context.Context) error {
	jobs, err := p.renderRoot(ctx)
	if err != nil {
		return err
	}
	sameRoot := p.previous != nil && reflect.DeepEqual(p.root, p.previous.root)
	return waves[job, *result, stage]{
		Stages: stages, Parallel: jobsAtOnce, Accept: p.accept,
		Begin: func() {
			p.flux = p.readFlux()
			p.builder.Memo.Expect(p.queued)
		},
		Try: func(ctx context.Context, j job, at stage) (*result, error) {
			if j.object.Is(model.HelmGroup, "HelmRelease") != at.releases {
				return nil, errWait
			}
			if sameRoot && j.last != nil && j.last.holds && j.last.object == j.object {
				return j.last, nil
			}
			return p.render(ctx, j, p.previous, at.urgency)
		},
	}.Run(ctx, jobs)
}

// render runs the task for the owner's kind. An error is an interrupt, or errWait.
func (p *pass) render(ctx context.Context, j job, earlier *pass, urgency urgency) (*result, error) {
	t := &task{walk: p.walk, result: newResult(j), now: p, earlier: earlier, urgency: urgency}
	t.owner.Synthetic = t.isRoot() && p.root.synthetic
	var err error
	switch {
	case j.depth > maxDepth:
		err = &model.LimitError{What: "the depth of the Flux graph", Limit: fmt.Sprint(maxDepth, " levels")}
	case p.queued > maxOwners:
		err = &model.LimitError{What: "the number of Kustomizations and releases in a cluster", Limit: fmt.Sprint(maxOwners)}
	case j.object.Kind == "HelmRelease":
		err = t.renderRelease(ctx)
	case j.object.Kind == "ResourceSet":
		err = t.renderResourceSet(ctx)
	default:
		err = t.renderKustomization(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errWait):
		return nil, err
	case err != nil && !errors.Is(err, errNoted):
		t.fail("", err)
	}
	t.owner.Rendered = err == nil
	return t.result, nil
}

// accept adds a result's objects to their cluster, and returns the owners among them.
func (p *pass) accept(j job, r *result) (following []job) {
	owner, home := r.publish(), p.named(j.home)
	r.target = p.ensure(j.targetName(), home)
	r.target.Cluster.Owners = append(r.target.Cluster.Owners, owner)
	home.owners[cluster.IDOf(owner.Ref)], p.liveInputs[owner] = owner, r.liveInputs
	p.done = append(p.done, r)
	for _, object := range owner.Objects {
		p.add(r.target, object)
		key := cluster.IDOf(object.Ref)
		// Where the declared root has another path than the cluster's folder, Flux follows that too.
		if known, queued := r.target.owners[key]; queued && (known == nil || !known.Synthetic) || !isOwner(object) {
			continue
		}
		r.target.owners[key] = nil
		following = append(following, job{p.identityOf(r.target.Cluster.Name, object.Ref), object, j.depth + 1})
	}
	p.queued += len(following)
	return following
}

// targetName names the cluster in which the owner's objects land.
func (j job) targetName() string {
	kubeConfig := model.Map(j.object.Manifest, "spec", "kubeConfig")
	name := cmp.Or(model.Text(kubeConfig, "secretRef", "name"), model.Text(kubeConfig, "configMapRef", "name"))
	if name == "" {
		return j.home
	}
	return j.home + "/" + j.object.Namespace + "/" + name
}

func isOwner(object *model.Object) bool {
	applied := object.Hook == nil || object.Hook.RunsOn("pre-install", "post-install", "pre-upgrade", "post-upgrade")
	return applied && (isKustomization(object.Ref) || object.Is(model.HelmGroup, "HelmRelease") ||
		object.Is(model.OperatorGroup, "ResourceSet"))
}

func isKustomization(ref model.Ref) bool { return ref.Is(model.KustomizeGroup, "Kustomization") }

// review checks each result against what the whole pass found, and reports whether all hold.
func (p *pass) review() (settled bool) {
	p.flux, settled = p.readFlux(), true
	for _, r := range p.done {
		r.holds = !slices.ContainsFunc(r.assumptions, func(holds assumption) bool { return !holds(p) })
		for _, key := range r.wentWithout {
			if at, home := (clusterKey{r.home, key}), p.named(r.home); home.Get(key) == nil {
				if p.refused[at] == nil {
					p.refused[at] = home.nearMiss(key)
				}
				r.holds = r.holds && p.refused[at] == nil
			}
		}
		settled = settled && r.holds
	}
	return settled
}

// finish settles what only the whole cluster can tell.
func (p *pass) finish() *Result {
	recipes := map[*model.Owner]*recipe{}
	for _, r := range p.done {
		recipes[r.published] = r.recipe
		if !r.holds {
			r.published.Rendered = false
			r.failures, r.unknowns = []ownerFailure{{err: errUnsettled}}, nil
		}
	}
	controllers := map[string]map[string]arguments{}
	for _, d := range p.drafts {
		controllers[d.Cluster.Name] = p.controllersIn(d)
	}
	for _, r := range p.done {
		for i, dependency := range r.published.DependsOn {
			r.published.DependsOn[i].Found = p.named(r.home).owners[cluster.IDOf(dependency.Ref)]
		}
		if !p.entry.Fragment {
			r.checkFlags(controllers[r.home])
		}
		r.target.Cluster.Gaps = append(r.target.Cluster.Gaps, p.gapsOf(r)...)
	}
	finished := &Result{Rerenderer: &rerenderer{p.Renderer, p.repo, recipes}}
	for _, d := range p.drafts {
		d.Cluster.Flux = p.flux
		finished.Clusters = append(finished.Clusters, d.finish())
	}
	return finished
}
