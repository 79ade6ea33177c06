package admit

import (
	"context"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/kyverno"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Generate returns the objects that Kyverno makes from a cluster's own, and that Git does not hold. A policy that
// passes a limit leaves a gap.
func (s *Server) Generate(ctx context.Context, in Input) (made []*model.Object, gaps []model.Verdict, err error) {
	generators := kyverno.Generators(cluster.Of(in.Head))
	if len(generators) == 0 {
		return nil, nil, nil
	}
	c, seen := s.newCheck(in), map[cluster.ID]bool{}
	policies := c.enginePolicies(generators)
	for _, trigger := range in.Head.Objects {
		r := c.requestFor(trigger, &model.Answers{})
		q := c.questionFor(ctx, r)
		for _, p := range policies {
			if !cluster.Applied(trigger) || c.takes(p, r) == no {
				continue
			}
			answer, err := c.askEngine(ctx, p, q)
			if err != nil { // The object does not get past validation, which says why.
				continue
			}
			for _, generated := range answer.Generated {
				object, err := c.objectOf(generated)
				if err != nil {
					return nil, nil, err
				}
				if object != nil && !seen[cluster.IDOf(object.Ref)] && c.Get(cluster.IDOf(object.Ref)) == nil {
					made, seen[cluster.IDOf(object.Ref)] = append(made, object), true
				}
			}
		}
		gaps = append(gaps, r.answers.Gaps...)
	}
	return made, gaps, ctx.Err()
}

// objectOf is nil for a clone of something that Git does not hold.
func (c *check) objectOf(generated engine.Generated) (*model.Object, error) {
	object := &model.Object{}
	if err := kjson.Unmarshal(generated.JSON, &object.Manifest); err != nil {
		return nil, err
	}
	if generated.CloneOf != nil {
		source := c.lookUp(*generated.CloneOf)
		if source == nil || cluster.IsFilled(source) {
			return nil, nil
		}
		object.Manifest = model.Set(source.Manifest, model.PathOf("metadata"), object.Manifest["metadata"])
		object.Encrypted = source.Encrypted
	}
	object.Ref = model.RefOf(object.Manifest)
	object.Key = object.ID()
	return object, nil
}
