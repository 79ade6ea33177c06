package admit

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// mutations are the compiled patches of a mutating policy.
type mutations struct {
	compiler    *cel.CompositedCompiler
	patchers    []patch.Patcher
	expressions []string
	errors      []error
}

// compileMutations does what the server's plugin does, which does not export it. The compiler has the policy's variables.
func compileMutations(
	compiler *cel.CompositedCompiler, declared cel.OptionalVariableDeclarations, written []admissionv1.Mutation,
) mutations {
	m := mutations{compiler: compiler}
	declared.HasPatchTypes = true
	for _, one := range written {
		var condition cel.ExpressionAccessor
		var patcher func(cel.MutatingEvaluator) patch.Patcher
		switch {
		case one.PatchType == admissionv1.PatchTypeJSONPatch && one.JSONPatch != nil:
			condition, patcher = &patch.JSONPatchCondition{Expression: one.JSONPatch.Expression}, patch.NewJSONPatcher
		case one.PatchType == admissionv1.PatchTypeApplyConfiguration && one.ApplyConfiguration != nil:
			condition = &patch.ApplyConfigurationCondition{Expression: one.ApplyConfiguration.Expression}
			patcher = patch.NewApplyConfigurationPatcher
		default:
			continue
		}
		evaluator := compiler.CompileMutatingEvaluator(condition, declared, environment.StoredExpressions)
		m.patchers, m.errors = append(m.patchers, patcher(evaluator)), append(m.errors, evaluator.CompilationErrors()...)
		m.expressions = append(m.expressions, condition.GetExpression())
	}
	return m
}

// mutate applies the policy's patches in turn. One that fails denies the request, unless the policy ignores failures.
func (p *policy) mutate(ctx context.Context, k kind, r review, request patch.Request, unsure bool) (v verdict, err error) {
	if unsure || slices.ContainsFunc(p.mutations.expressions, func(expression string) bool { return p.reads(expression, r.Unknown) }) {
		return unjudged, nil
	}
	if request.TypeConverter, err = converterOf(k); err != nil {
		return v, err
	}
	ctx = p.mutations.compiler.CreateContext(ctx)
	before := request.VersionedAttributes.VersionedObject.Object()
	after := before
	for i, patcher := range p.mutations.patchers {
		patched, refusal := patcher.Patch(ctx, request, celconfig.RuntimeCELCostBudget)
		_, hasNoSchema := k.(unknownKind)
		switch expression := p.mutations.expressions[i]; {
		case refusal == nil:
			after = patched
			request.VersionedAttributes.UpdateObject(patched)
		case hasNoSchema:
			return unjudged, nil
		case p.spec.FailurePolicy == nil || *p.spec.FailurePolicy == admissionv1.Fail:
			v.Failures = append(v.Failures, failure{
				Expression: expression, Message: oneLine(refusal.Error()), Names: namesIn(p.spelledOut(expression)),
			})
		}
	}
	if !reflect.DeepEqual(before, after) {
		v.Mutated, err = json.Marshal(after)
	}
	return v, err
}

// converterOf tells an apply configuration how a kind's lists merge.
func converterOf(of kind) (managedfields.TypeConverter, error) {
	if k, isBuiltIn := of.(*builtIn); isBuiltIn && k.scheme == scheme() {
		return typeConverter(), nil
	}
	k, isCustom := of.(*custom)
	if !isCustom {
		return managedfields.NewDeducedTypeConverter(), nil
	}
	root, metadata := k.structural.ToKubeOpenAPI(), spec.Schema{}
	metadata.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	root.SetProperty("metadata", metadata).SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty())
	gvk := map[string]any{"group": k.gvk.Group, "version": k.gvk.Version, "kind": k.gvk.Kind}
	root.AddExtension("x-kubernetes-group-version-kind", []any{gvk})
	return managedfields.NewTypeConverter(map[string]*spec.Schema{k.gvk.Kind: root}, false)
}
