package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gitlint/gitlint/internal/cluster"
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
	applied := slices.DeleteFunc(slices.Clone(source.Cluster.Objects), func(object *model.Object) bool {
		return !cluster.Applied(object)
	})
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
		if item.Manifest, err = rev.Object(key).WholeStored(); err != nil {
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

// explain words OPA's errors as "file:line: cause", one a line.
func explain(err error) error {
	if failure, isEval := errors.AsType[*topdown.Error](err); isEval && failure.Location != nil {
		return fmt.Errorf("%s: %s", position(failure.Location), failure.Message)
	}
	all, isList := errors.AsType[ast.Errors](err)
	if !isList {
		return err
	}
	var lines []string
	for _, one := range all {
		line := compileMessage(one)
		if one.Location != nil && one.Location.Row > 0 {
			line = position(one.Location) + ": " + line
		} else if one.Location != nil {
			line = one.Location.File + ": " + line
		}
		lines = append(lines, line)
	}
	return errors.New(strings.Join(slices.Compact(lines), "\n"))
}

// locate puts an error that has no position of its own at the rule that was running.
func locate(err error, rule string) error {
	if failure, isEval := errors.AsType[*topdown.Error](err); isEval && failure.Location != nil {
		return explain(err)
	}
	return fmt.Errorf("%s: %w", rule, err)
}

func (r rule) blame(err error, cluster string) error {
	return fmt.Errorf("%w (rule %s, cluster %s)", locate(err, r.file), r.Name, cluster)
}

func compileMessage(err *ast.Error) string {
	if name, undefined := strings.CutPrefix(err.Message, "undefined function "); undefined && slices.Contains(withheld, name) {
		return name + " is not available: policies get no network, files or environment"
	}
	message := err.Message
	if detail, isRef := err.Details.(*ast.RefErrInvalidDetail); isRef {
		var keys []string
		for _, key := range detail.OneOf {
			if text, isText := key.(ast.String); isText {
				keys = append(keys, string(text))
			}
		}
		written, _ := detail.Ref[detail.Pos].Value.(ast.String)
		if slices.Contains(removedKeys, string(written)) && slices.Contains(keys, "by_kind") {
			return removal(string(written))
		}
		if nearest := model.Nearest(string(written), keys); nearest != "" {
			message += fmt.Sprintf("; did you mean %q?", nearest)
		} else if len(keys) > 0 {
			message += "; the keys there are " + strings.Join(keys, ", ")
		}
	}
	return strings.ReplaceAll(message, "data."+typedInput+".value", "input")
}
