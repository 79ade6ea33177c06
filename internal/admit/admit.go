// Package admit sends a cluster's objects through what Flux or Helm would do to them, and then
// through the API server's own code.
package admit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Server stands in for the API servers of any number of clusters. It is safe for concurrent use.
type Server struct {
	verdicts *verdicts
	// kinds and policies are compiled once for each content.
	kinds    once[string, kind]
	policies once[string, *policy]
}

// New makes a Server that keeps its verdicts in store, which may be nil. It builds nothing until an object needs it.
func New(store *cache.Store) *Server { return &Server{verdicts: newVerdicts(store)} }

// Close stores the new verdicts in the cache.
func (s *Server) Close() error { return s.verdicts.save() }

// check is the work on one cluster.
type check struct {
	*Server
	*cluster.Index
	// base is nil without a base revision.
	base   *cluster.Index
	change *cluster.Change
	added  map[*model.Owner]bool
	// files has what was read of the catalogues.
	catalogues Catalogues
	files      once[string, *catalogueFile]
	// sources has the schemas of each apiVersion and kind, the most trusted first.
	sources once[string, [][]source]
	// refused has the fields for which the render has already failed an object.
	refused  map[*model.Object][]model.Path
	bindings []binding
	mutators func() []mutator

	mu    sync.Mutex
	notes []string
}

// answer is what the server says to one object.
type answer struct {
	faults      []model.Fault
	denials     []model.Denial
	unvalidated bool
}

// Input is one cluster to check.
type Input struct {
	// Base may be nil. With one, updates are judged too.
	Head, Base *model.Cluster
	Catalogues Catalogues
}

// Check judges every object of a cluster.
func (s *Server) Check(ctx context.Context, in Input) (model.Answers, error) {
	head := in.Head
	c := &check{Server: s, Index: cluster.New(head), catalogues: in.Catalogues, refused: map[*model.Object][]model.Path{}}
	if in.Base != nil {
		c.base, c.change, c.added = cluster.New(in.Base), cluster.NewChange(in.Base, head), newReleases(head, in.Base)
	}
	for _, gap := range head.Gaps {
		if gap.Rule == model.RenderFailed && gap.At.Object != nil && gap.At.File == "" {
			c.refused[gap.At.Object] = append(c.refused[gap.At.Object], gap.At.Path)
		}
	}
	c.bindings, c.mutators = c.readBindings(), sync.OnceValue(c.readMutators)
	each := make([]answer, len(head.Objects))
	group, ctx := errgroup.WithContext(ctx)
	for first, workers := 0, runtime.GOMAXPROCS(0); first < workers; first++ {
		group.Go(func() error {
			for i := first; i < len(each) && ctx.Err() == nil; i += workers {
				each[i] = c.answer(ctx, head.Objects[i])
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return model.Answers{}, err
	}
	answers := model.Answers{Notes: slices.Compact(slices.Sorted(slices.Values(c.notes)))}
	for i, a := range each {
		answers.Faults, answers.Denials = append(answers.Faults, a.faults...), append(answers.Denials, a.denials...)
		if a.unvalidated {
			answers.Unvalidated = append(answers.Unvalidated, head.Objects[i])
		}
	}
	return answers, nil
}

func (c *check) note(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// submission is one object of the cluster, as it is sent.
type submission struct {
	*model.Object
	sent   sent
	digest string
	method model.ApplyMethod
	// before is the base's object, where this one updates it.
	before *model.Object
}

func (c *check) answer(ctx context.Context, object *model.Object) answer {
	if !cluster.Applied(object) || object.Owner != nil && cluster.WritesWhenResumed(object) == cluster.WritesNever {
		return answer{}
	}
	s := c.submit(object)
	switch {
	case object.APIVersion == "":
		return answer{faults: []model.Fault{{Object: object, Method: s.method, Problem: model.Problem{
			Path: model.PathOf("apiVersion"), Kind: model.Missing, Detail: "it is required", Dropped: s.sent.byFlux,
		}}}}
	case s.sent.isUnsettled(object.APIVersion + object.Kind):
		return answer{unvalidated: true}
	case kube.Lookup(object.APIVersion, object.Kind, c.Cluster.Kube.Minor).RemovedIn > 0:
		return answer{} // The server reads no further than its version.
	}
	a, err := c.judged(ctx, s)
	if err != nil {
		c.note("%s could not be validated: %s", object.Ref, withoutSecrets(object, err))
		a.unvalidated = true
	}
	return a
}

func (c *check) submit(object *model.Object) submission {
	s := submission{Object: object, method: c.methodOf(object.Owner), digest: digestOf(object)}
	s.sent = sent{manifest: object.Manifest, byFlux: s.method == model.ByFlux, variablesPending: c.VariablesPending() || c.refused[object] != nil}
	if c.base != nil && isUpdated(object) {
		if before := c.base.Find(object.Group(), object.Kind, object.Namespace, object.Name); before != nil && isUpdated(before) {
			s.before = before
		}
	}
	return s
}

func digestOf(object *model.Object) string {
	if object.RenderDigest == "" {
		return cache.Digest(object.Manifest)
	}
	return cache.Digest([]any{object.RenderDigest, model.Field(object.Manifest, "metadata", "namespace")})
}

// isUpdated reports whether an object is changed in place, and neither made anew nor left alone.
func isUpdated(object *model.Object) bool {
	return object.Owner != nil && object.Hook == nil && !object.FromCRDFolder && object.Phase != model.Install
}

func (c *check) judged(ctx context.Context, s submission) (a answer, err error) {
	from, problems, err := c.created(ctx, s, c.Cluster.Kube.Minor)
	if err != nil {
		return a, err
	}
	if a.faults, err = c.faults(ctx, s, from, problems); err != nil {
		return a, err
	}
	if s.before != nil && c.change.Updated(s.Object) != nil && differsBeyondLabels(s.before.Manifest, s.Manifest) {
		if problems, err = c.updated(ctx, s, from); err != nil {
			return a, err
		}
		ignored := cluster.IgnoredBy(model.List(s.Owner.Object.Manifest, "spec", "ignore"), s.Object)
		for _, problem := range problems {
			problem.Changes = slices.DeleteFunc(slices.Clone(problem.Changes), ignored.Covers)
			if ignored.Covers(problem.Path) || problem.Kind == model.Immutable && len(problem.Changes) == 0 {
				continue
			}
			a.faults = append(a.faults, masked(model.Fault{Object: s.Object, Problem: problem, Method: s.method}))
		}
	}
	a.unvalidated = from.origin == nowhere
	a.denials, err = c.denials(ctx, s, from)
	return a, err
}

// created judges an object by the first source that has a schema for it. Where the cluster renders
// several CRDs of one kind, any of them may be the last one applied, so only what all refuse counts.
func (c *check) created(ctx context.Context, s submission, minor int) (source, []model.Problem, error) {
	for tier := range c.sourcesOf(ctx, s.Ref) {
		var from source
		var problems []model.Problem
		for _, candidate := range tier {
			v, err := c.run(ctx, candidate, minor, []string{"create", s.key(), s.SchemaDigest}, func(k kind) (v verdict, err error) {
				whole := s.sent
				if whole.manifest, err = s.Whole(); err == nil {
					v.Problems, err = judge(ctx, k, whole)
				}
				return v, err
			})
			switch {
			case err != nil:
				return from, nil, err
			case v.Note != "":
				c.note("%s", v.Note)
			case v.NoSchema:
			case from.load == nil:
				from, problems = candidate, slices.Clone(v.Problems)
			default:
				problems = common(problems, v.Problems)
			}
		}
		if from.load != nil {
			return from, problems, nil
		}
	}
	return source{}, nil, errNoSchema
}

func common(problems, others []model.Problem) []model.Problem {
	return slices.DeleteFunc(problems, func(problem model.Problem) bool { return !hasLike(others, problem) })
}

func hasLike(problems []model.Problem, problem model.Problem) bool {
	return slices.ContainsFunc(problems, func(other model.Problem) bool {
		return other.Kind == problem.Kind && slices.Equal(other.Path, problem.Path)
	})
}

func (c *check) updated(ctx context.Context, s submission, from source) ([]model.Problem, error) {
	if s.APIVersion != s.before.APIVersion && from.origin != fromKubernetes {
		return nil, nil // Only the CRD's own webhook could convert it.
	}
	if s.method != model.ByFlux && model.Text(s.Owner.Object.Manifest, "spec", "upgrade", "serverSideApply") == "disabled" {
		s.method = model.HelmClientSide
	}
	key := []string{"update", s.key(), digestOf(s.before), string(s.method)}
	v, err := c.run(ctx, from, c.Cluster.Kube.Minor, key, func(k kind) (v verdict, err error) {
		old, now := s.sent, s.sent
		old.manifest, now.manifest = withOpenSchemas(s.before), withOpenSchemas(s.Object)
		v.Problems, err = judgeUpdate(ctx, k, old, now, s.method == model.HelmClientSide)
		if _, is := errors.AsType[undecodable](err); is {
			return v, nil // It is a fault of one form, not of the change.
		}
		return v, err
	})
	return v.Problems, err
}

// differsBeyondLabels is false for most objects in a chart's new version. No check compares labels.
func differsBeyondLabels(old, now map[string]any) bool {
	return slices.ContainsFunc(model.Differences(old, now), func(path model.Path) bool { return !path.HasPrefix(model.PathOf("metadata", "labels")) })
}

// withOpenSchemas gives a CRD schemas that take anything. Its own are slow to check, and no update
// is refused for them that a creation is not.
func withOpenSchemas(object *model.Object) map[string]any {
	if object.SchemaDigest == "" {
		return object.Manifest
	}
	open := map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}
	return model.WithSchemas(object.Manifest, slices.Repeat([]any{open}, len(model.List(object.Manifest, "spec", "versions"))))
}

func (s submission) key() string {
	return s.digest + strconv.FormatBool(s.sent.byFlux) + strconv.FormatBool(s.sent.variablesPending)
}

// run returns the verdict that is known for a key, or has the server's code work it out.
func (c *check) run(ctx context.Context, from source, minor int, key []string, work func(kind) (verdict, error)) (verdict, error) {
	return c.verdicts.get(cache.KeyOf(append(key, from.key, strconv.Itoa(minor))...), func() (v verdict, err error) {
		defer func() {
			if cause := recover(); cause != nil { // The server would answer with an internal error.
				err = fmt.Errorf("the API server's code fails: %v", cause)
			}
		}()
		k, err := c.kinds.get(from.key, from.load)
		if errors.Is(err, errNoSchema) {
			return verdict{NoSchema: true}, nil
		}
		if bad, is := errors.AsType[badSchema](err); is {
			return verdict{Note: bad.Error()}, nil
		}
		if err != nil {
			return v, err
		}
		err = emulate(minor, func() (err error) {
			v, err = work(k)
			return err
		})
		if misfit, is := errors.AsType[undecodable](err); is {
			v, err = verdict{Problems: []model.Problem{{Kind: model.WrongType, Detail: shortened(misfit.Error())}}}, nil
		}
		return v, errors.Join(err, ctx.Err())
	})
}

func withoutSecrets(object *model.Object, err error) string {
	if object.Is("", "Secret") || object.Owner != nil && len(object.Owner.Secrets) > 0 {
		return "the reason may quote a Secret"
	}
	return shortened(err.Error())
}
