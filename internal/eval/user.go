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

// judgeByPolicies runs the user's policies, and lets no Secret's value out.
func (e *Engine) judgeByPolicies(ctx context.Context, request Request, in *facts.Input, source *facts.Source) (Result, error) {
	result, err := e.unmaskedResult(ctx, request, in, source)
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case err != nil:
		return Result{}, errors.New(secretsOf(source).All(true).Hide(err.Error()))
	case len(result.Verdicts)+len(result.Printed) > 0:
		masks := secretsOf(source)
		redactVerdicts(result.Verdicts, masks)
		for i, line := range result.Printed {
			result.Printed[i] = masks.All(true).Hide(line)
		}
	}
	return result, nil
}

func (e *Engine) unmaskedResult(ctx context.Context, request Request, in *facts.Input, source *facts.Source) (result Result, err error) {
	o, own := &policyRequest{Cluster: source.Cluster.Name}, request.enabled(e.own)
	for _, r := range own {
		o.Rules = append(o.Rules, r.Name)
	}
	if len(own) > 0 {
		if o.Input, err = withSchemas(*in, source.Head); err != nil {
			return result, err
		}
	}
	applied := slices.DeleteFunc(slices.Clone(source.Cluster.Objects), func(object *model.Object) bool { return !facts.Applied(object) })
	if request.Rules[model.Conftest].Severity != model.Off && (e.hasConftest || len(e.own) == 0) {
		if o.Conftest, err = newConftestRequest(applied, source.Options[model.Conftest]); err != nil {
			return result, err
		}
	}
	outcome, err := e.runPolicies(ctx, o)
	if err != nil {
		return result, err
	}
	for _, r := range own {
		found, err := verdictsOf(outcome.Findings[r.Name], r, source)
		if err != nil {
			return result, r.blame(err, o.Cluster)
		}
		result.Verdicts = append(result.Verdicts, found...)
	}
	for _, d := range outcome.Denials {
		object := applied[d.Object]
		result.Verdicts = append(result.Verdicts, model.Verdict{
			Rule: model.Conftest, Severity: d.Severity, Message: d.Message, Subject: object, At: model.Place{Object: object},
			Help: "see the policy at " + d.Definition, Key: d.Key,
		})
	}
	result.Printed = outcome.Printed
	return result, nil
}

// Input is the JSON that the user's rules see of a cluster.
func (e *Engine) Input(request Request) ([]byte, error) {
	source := e.source(request)
	return withSchemas(*facts.Build(source), source.Head)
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

// redactVerdicts masks what a user's policy copied from a Secret.
func redactVerdicts(verdicts []model.Verdict, masks *secret.Masks) {
	all := masks.All(false)
	for i := range verdicts {
		verdict := &verdicts[i]
		mask := slices.Concat(all, masks.About(verdict.Subject))
		verdict.Message, verdict.Help = mask.Hide(verdict.Message), mask.Hide(verdict.Help)
		for j := range verdict.Related {
			verdict.Related[j].Label = mask.Hide(verdict.Related[j].Label)
		}
	}
}
