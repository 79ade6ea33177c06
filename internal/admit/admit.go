// Package admit sends a cluster's objects through what Flux or Helm would do to them, and then
// through the API server's own code.
package admit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/parallel"
)

// A link is one step of admission. It reads a request, may change it, and adds to its answers. The function that
// prepares one for a cluster gives nil where the cluster has no use for it.
type link func(context.Context, *request) error

func chain(links ...link) []link {
	return slices.DeleteFunc(links, func(l link) bool { return l == nil })
}

// Server stands in for the API servers of any number of clusters. It is safe for concurrent use.
type Server struct {
	verdicts *cache.Pack[verdict]
	compiled *compiled
	cacheDir string
	// versions has the content of each source that was read, and ruled whether that holds CEL rules.
	versions once.Map[string, map[string]any]
	ruled    once.Map[string, bool]
}

// New makes a Server that keeps its verdicts in store, which may be nil. It builds nothing until an object needs it.
func New(store *cache.Store) *Server {
	const mostVerdicts = 100_000
	verdicts := cache.NewPack[verdict](store, cache.KeyOf("verdicts of the API server"), mostVerdicts)
	return &Server{verdicts: verdicts, compiled: newCompiled(store), cacheDir: store.Dir()}
}

// Prepare does ahead of time what the first Check would.
func (s *Server) Prepare() {
	s.verdicts.Load()
	scheme()
	strategies()
	uniqueLists()
}

// Close stores the new verdicts in the cache.
func (s *Server) Close() error { return s.verdicts.Save() }

// Input is one cluster to check.
type Input struct {
	// Base may be nil. With one, updates are judged too.
	Head, Base *model.Cluster
	// Change, if set, is the caller's comparison of the two, which saves making another.
	Change     *cluster.Change
	Catalogues Catalogues
	// Timeout bounds what one policy, or the rules of one CRD, may spend on the cluster. Zero sets no bound.
	Timeout time.Duration
	// Queue, if set, bounds the workers that run at once.
	Queue *semaphore.Weighted
	// Audits also asks the policies that only audit.
	Audits bool
	// IsNew, if set, picks objects that count as created although Base has them.
	IsNew func(*model.Object) bool
	// OnlyMutations leaves out the validating phase.
	OnlyMutations bool
}

// check is the work on one cluster.
type check struct {
	*Server
	*cluster.Index
	Input
	// change is nil without a base. Upgrades is never nil: without a base, the head stands for what runs.
	change, upgrades *cluster.Change
	// refused has the fields for which the render has already failed an object.
	refused map[*model.Object][]model.Path
	// mutatedNamespaces has the manifest of each Namespace that a mutator changes.
	mutatedNamespaces map[*model.Object]map[string]any

	kinds         func() map[string]string
	fluxNamespace func() string
	newReleases   func() map[*model.Owner]bool
	shared        func() map[cluster.ID]bool
	mutators      func() []mutator
	// sources has the schemas of each apiVersion and kind, the most trusted first.
	sources    once.Map[sourcesKey, [][]source]
	files      once.Map[string, *catalogueFile]
	budgets    once.Map[string, *budget]
	namespaces once.Map[string, map[string]any]
}

func (s *Server) newCheck(in Input) *check {
	c := &check{Server: s, Index: cluster.Of(in.Head), Input: in, refused: map[*model.Object][]model.Path{}}
	c.mutatedNamespaces = map[*model.Object]map[string]any{}
	c.upgrades = cmp.Or(in.Change, cluster.NewChange(in.Base, in.Head))
	if in.Base != nil {
		c.change = c.upgrades
	}
	for _, gap := range in.Head.Gaps {
		if gap.Rule == model.RenderFailed && gap.At.Object != nil && gap.At.File == "" {
			c.refused[gap.At.Object] = append(c.refused[gap.At.Object], gap.At.Path)
		}
	}
	c.kinds = sync.OnceValue(c.findKinds)
	c.newReleases, c.shared = sync.OnceValue(c.findNewReleases), sync.OnceValue(c.findShared)
	c.mutators, c.fluxNamespace = sync.OnceValue(c.readMutators), sync.OnceValue(c.findFluxNamespace)
	return c
}

// Check sends every object of a cluster through the links, in the API server's order.
func (s *Server) Check(ctx context.Context, in Input) (model.Answers, error) {
	c := s.newCheck(in)
	mutating := chain(c.mutateLink(), c.kyvernoMutateLink())
	if in.OnlyMutations && len(mutating) == 0 {
		return model.Answers{}, nil
	}
	links := append(chain(c.checkServed, c.accessLink(), c.defaultsLink()), mutating...)
	if len(mutating) > 0 {
		c.mutateNamespaces(ctx, links)
	}
	if !in.OnlyMutations {
		links = append(links, chain(c.validateLink(), c.podSecurityLink(), c.policiesLink(), c.enginesLink(),
			c.nodePortsLink(), c.ingressesLink(), c.quotaLink())...)
	}
	objects := slices.Concat(in.Head.Objects, in.Head.Externals)
	each := make([]*model.Answers, len(objects))
	err := parallel.Each(ctx, len(objects), func(ctx context.Context, i int) error {
		each[i] = &model.Answers{}
		c.admit(ctx, links, objects[i], each[i])
		return ctx.Err()
	})
	if err != nil {
		return model.Answers{}, err
	}
	return joinAnswers(each), nil
}

// admit sends one object through the links, and then the pods and claims that are made from it.
func (c *check) admit(ctx context.Context, links []link, object *model.Object, answers *model.Answers) {
	// Of what exists outside Git, only claims take part: they use up a quota.
	if !cluster.Applied(object) || c.IsExternal(object) && !object.Is("", "PersistentVolumeClaim") {
		return
	}
	send := func(r *request) {
		for _, next := range links {
			if err := next(ctx, r); err != nil {
				note := fmt.Sprintf("%s could not be validated: %s", object.Ref, withoutSecrets(object, err))
				answers.Notes, answers.Unvalidated = append(answers.Notes, note), []*model.Object{object}
			}
		}
	}
	own := c.requestFor(object, answers)
	send(own)
	for _, made := range own.made() {
		send(made)
	}
	answers.Faults = maskSecrets(object, classified(object, answers.Faults))
}

func joinAnswers(each []*model.Answers) model.Answers {
	all := model.Answers{Mutated: map[*model.Object]map[string]any{}}
	for _, a := range each {
		all.Faults = append(all.Faults, a.Faults...)
		all.Forbidden = append(all.Forbidden, a.Forbidden...)
		all.Denials = append(all.Denials, a.Denials...)
		all.InsecurePods = append(all.InsecurePods, a.InsecurePods...)
		all.Charges = append(all.Charges, a.Charges...)
		all.Unvalidated = append(all.Unvalidated, a.Unvalidated...)
		all.Gaps = append(all.Gaps, a.Gaps...)
		all.Notes = append(all.Notes, a.Notes...)
		maps.Copy(all.Mutated, a.Mutated)
	}
	all.Notes = model.Sorted(all.Notes)
	return all
}

func withoutSecrets(object *model.Object, err error) string {
	if object.Is("", "Secret") || object.Owner != nil && len(object.Owner.Secrets) > 0 {
		return "the reason may quote a Secret"
	}
	return plainReason(err.Error())
}
