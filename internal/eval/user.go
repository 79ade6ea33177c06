package eval

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// userVerdicts runs the user's policies, and lets no Secret's value out.
func (e *Engine) userVerdicts(ctx context.Context, request Request, in *facts.Input, source *facts.Source) ([]model.Verdict, error) {
	verdicts, err := e.unmaskedVerdicts(ctx, request, in, source)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, errors.New(secretsOf(source).All(true).Hide(err.Error()))
	case len(verdicts) > 0:
		redactVerdicts(verdicts, secretsOf(source))
	}
	return verdicts, nil
}

func (e *Engine) unmaskedVerdicts(ctx context.Context, request Request, in *facts.Input, source *facts.Source) (verdicts []model.Verdict, err error) {
	o, own := &policyOrder{Cluster: source.Cluster.Name}, request.enabled(e.own)
	for _, r := range own {
		o.Rules = append(o.Rules, r.Name)
	}
	if len(own) > 0 {
		if o.Input, err = withSchemas(*in, source.Head); err != nil {
			return nil, err
		}
	}
	applied := slices.DeleteFunc(slices.Clone(source.Cluster.Objects), func(object *model.Object) bool { return !facts.Applied(object) })
	if request.Rules[model.Conftest].Severity != model.Off && (e.hasConftest || len(e.own) == 0) {
		if o.Conftest, err = newConftestOrder(applied, source.Options[model.Conftest]); err != nil {
			return nil, err
		}
	}
	outcome, err := e.runPolicies(ctx, o)
	if err != nil {
		return nil, err
	}
	for _, r := range own {
		found, err := verdictsOf(outcome.Findings[r.Name], r, source)
		if err != nil {
			return nil, r.blame(err, o.Cluster)
		}
		verdicts = append(verdicts, found...)
	}
	for _, d := range outcome.Denials {
		object := applied[d.Object]
		verdicts = append(verdicts, model.Verdict{
			Rule: model.Conftest, Severity: d.Severity, Message: d.Message, Subject: object, At: model.Place{Object: object},
			Help: "see the policy at " + d.Definition, Key: d.Key,
		})
	}
	return verdicts, nil
}

// withSchemas is the input as JSON, with the schemas that built-in rules do without put back into each CRD.
func withSchemas(in facts.Input, rev *facts.Revision) (_ []byte, err error) {
	in.Objects = maps.Clone(in.Objects)
	for key, item := range in.Objects {
		if item.Manifest, err = rev.Object(key).Whole(); err != nil {
			return nil, err
		}
		in.Objects[key] = item
	}
	return regoJSON(&in)
}

func secretsOf(source *facts.Source) *secret.Masks {
	if source.Base == nil {
		return secret.Of(source.Cluster)
	}
	return secret.Of(source.Cluster, source.Base.Cluster)
}
