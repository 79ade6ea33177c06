package admit

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/gatekeeper"
	"github.com/gitlint/gitlint/internal/admit/kyverno"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/worker"
)

// question is a request as all policies see it. Its parts are empty until one needs them.
type question struct {
	digest string
	asked  *engine.Request
}

// review is what a task needs to ask a policy. Only a worker does one.
type review struct {
	Request engine.Request
	// Group is the policy's API group, and Digest stands for its content.
	Group, Digest string
	// Spec is set for a policy that Kubernetes' own code runs. The task's source has the program of any other.
	Spec      *engine.Spec
	Mutations []admissionv1.Mutation
	Inputs    engine.Inputs
}

// askPolicy returns the answer that is known for a request and a key, or else has a worker do the task that complete
// fills in. The task is charged to the budget of author.
func (c *check) askPolicy(
	ctx context.Context, r *request, author string, key []any, complete func(*task) error,
) (engine.Answer, error) {
	q := &r.question
	if q.digest == "" {
		from := r.source
		if from.Key == "" {
			from, _, _ = c.kindOf(ctx, r) // Storing the object meets the error again.
		}
		namespace, known := c.namespace(r.Namespace)
		q.digest = cache.Digest([]any{
			r.content(), contentOf(r.old), from.Key, r.Resource.Resource, namespace, known, r.User.String(),
		})
	}
	v, err := c.verdicts.Get(ctx, keyOf(key, q.digest, c.Head.Kube.Minor), func() (_ verdict, err error) {
		if q.asked == nil {
			q.asked, err = c.forPolicies(ctx, r)
		}
		if err != nil || q.asked.Object == nil { // What does not decode is reported by validation.
			return verdict{}, err
		}
		t := task{Minor: c.Head.Kube.Minor, Review: &review{Request: *q.asked}}
		if err := complete(&t); err != nil {
			return verdict{}, err
		}
		return c.inWorker(ctx, t, author)
	})
	return v.Answer, err
}

// PolicyLimit is the cause of a gap where a policy ran out of time or memory.
const PolicyLimit = "a policy passed a limit"

// passedLimit reports whether an error says that a policy passed a limit, and then leaves a gap.
func (r *request) passedLimit(policy *model.Object, err error) bool {
	stopped, is := errors.AsType[*worker.Error](err)
	if is {
		gap := limitGap(policy.String(), stopped)
		gap.Cause, gap.Help = PolicyLimit, "make the policy cheaper, or raise --render-timeout"
		gap.Related = []model.Place{{Object: policy, Path: model.PathOf("spec"), Label: "the policy"}}
		r.unchecked(policy.ID(), gap)
	}
	return is
}

// oldObject ends the way to a placeholder that only the base's object has.
const oldObject = "oldObject"

// serverSets are the fields and variables that only a running server fills.
var serverSets = [][]string{
	{"authorizer"}, {"dryRun"}, {"request.options"}, {"metadata", "uid"}, {"creationTimestamp"}, {"managedFields"},
	{"resourceVersion"}, {"metadata", "generation"}, {"object.status"}, {"request.roles"}, {"request.clusterRoles"},
}

// forPolicies has the object, and the one that it updates, as the server would store them.
func (c *check) forPolicies(ctx context.Context, r *request) (*engine.Request, error) {
	asked := &engine.Request{Target: r.target, Made: r.parent != nil}
	asked.NamespaceObject, asked.NamespaceKnown = c.namespace(r.Namespace)
	asked.Unknown = slices.Concat(serverSets, placeholderWays(r.sent))
	for _, name := range c.unknownInputs(r) {
		asked.Unknown = append(asked.Unknown, []string{name})
	}
	if !r.User.Known() {
		asked.Unknown = append(asked.Unknown, []string{"serviceAccountName", "request"})
	}
	inNamespace := func(form sent) (map[string]any, error) {
		object, err := c.stored(ctx, r, form)
		if object != nil && r.Namespace != "" {
			object = model.Set(object, model.PathOf("metadata", "namespace"), r.Namespace)
		}
		return object, err
	}
	form, err := r.whole()
	if err == nil {
		asked.Object, err = inNamespace(form)
	}
	if err == nil && r.old != nil {
		form.Manifest = model.Set(r.old.Manifest, model.PathOf("apiVersion"), r.object.APIVersion)
		asked.Old, err = inNamespace(form)
		for _, way := range placeholderWays(form) {
			if !slices.ContainsFunc(asked.Unknown, func(known []string) bool { return slices.Equal(known, way) }) {
				asked.Unknown = append(asked.Unknown, append(way, oldObject))
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if asked.Old == nil { // The server never stored an old form that does not decode.
		asked.Operation = admission.Create
	}
	return asked, nil
}

// unknownInputs names the fields and variables of a request that come from objects outside Git.
func (c *check) unknownInputs(r *request) (names []string) {
	if r.Defaults != nil {
		names = slices.Clone(r.Defaults.Unknown)
	}
	if namespace, known := c.namespace(r.Namespace); namespace != nil && (!known || model.IsUnknown(namespace)) {
		names = append(names, "namespaceObject")
	}
	if !r.User.Known() {
		names = append(names, "userInfo")
	}
	return names
}

// openMappings have keys of the user's choice, over which an expression may loop.
var openMappings = []string{"labels", "annotations", "data", "stringData", "requests", "limits"}

// placeholderNames lists the names by which an expression can reach a placeholder: the key that
// holds it, and that of a mapping of labels or the like.
func placeholderNames(s sent) (names []string) {
	model.WalkLeaves(s.Manifest, func(path model.Path, value any) {
		if !s.isPlaceholder(path, value) {
			return
		}
		names = append(names, path.LastKey())
		if holder := path[:len(path)-1].LastKey(); slices.Contains(openMappings, holder) {
			names = append(names, strings.Replace(holder, "stringData", "data", 1))
		}
	})
	return model.Sorted(names)
}

// placeholderWays lists, for each placeholder, the names that a policy needs to reach it. It can reach any label
// or the like without naming the key.
func placeholderWays(s sent) (ways [][]string) {
	model.WalkLeaves(s.Manifest, func(path model.Path, value any) {
		way := namesOn(path)
		if !s.isPlaceholder(path, value) || len(way) == 0 {
			return
		}
		if at := slices.IndexFunc(way, func(key string) bool { return slices.Contains(openMappings, key) }); at >= 0 {
			way = append(way[:at], strings.Replace(way[at], "stringData", "data", 1))
		}
		if ways = append(ways, way); path.LastKey() == "image" {
			ways = append(ways, []string{"images"})
		}
	})
	slices.SortFunc(ways, slices.Compare)
	return slices.CompactFunc(ways, slices.Equal)
}

// review runs a policy, and compiles it if this process has not yet.
func (c *compiled) review(ctx context.Context, t task) (answer engine.Answer, err error) {
	if t.Review.Spec != nil {
		err = emulate(t.Minor, func() (err error) {
			answer, err = c.runCEL(ctx, t.Review, t.Source)
			return err
		})
		return answer, err
	}
	policy, err := c.engines.Get(t.Review.Digest, func() (engine.Reviewer, error) {
		program, err := t.Source.read()
		if err != nil || t.Review.Group == gatekeeper.Group {
			return gatekeeper.Compile(ctx, program), err
		}
		return kyverno.Compile(program)
	})
	if err != nil { // A placeholder may stand in a field of another type.
		return engine.Unjudged(engine.Deny), nil //nolint:nilerr // The policy is unjudged.
	}
	answer, err = policy.Review(ctx, &t.Review.Request)
	answer.Wants = t.Review.Request.Wants()
	return answer, err
}

// runCEL needs the schema of the object's kind only for a policy that mutates.
func (c *compiled) runCEL(ctx context.Context, r *review, from source) (engine.Answer, error) {
	p, err := c.policies.Get(r.Digest, func() (*engine.CEL, error) {
		if r.Group == kyverno.CELGroup {
			return kyverno.CompileMutations(r.Spec, r.Mutations)
		}
		env := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
		return engine.CompileCEL(env, r.Spec, r.Mutations...)
	})
	if err != nil {
		return engine.Answer{}, err
	}
	if slices.Contains(r.Request.Unseen(p.Source), oldObject) {
		r.Inputs.Unknown = append(r.Inputs.Unknown, oldObject)
	}
	r.Inputs.Converter = func() (managedfields.TypeConverter, error) { return c.converterOf(from) }
	return p.Run(ctx, &r.Request, r.Inputs)
}
