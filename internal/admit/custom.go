package admit

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/model"
)

// custom is one version of a CRD.
type custom struct {
	gvk        schema.GroupVersionKind
	structural *structuralschema.Structural
	fields     *fieldSchema
	validator  validation.SchemaValidator
	status     *apiextensions.CustomResourceSubresourceStatus
	scale      *apiextensions.CustomResourceSubresourceScale
	// cel runs apart from the strategy, which skips the rules once a field is invalid.
	cel   *ruleTree
	rules []apiextensionsv1.ValidationRule
}

// newCustom compiles an entry of a CRD's spec.versions.
func newCustom(gvk schema.GroupVersionKind, version map[string]any) (*custom, error) {
	root := model.Map(version, "schema", "openAPIV3Schema")
	if root == nil {
		return nil, errNoSchema
	}
	var written apiextensionsv1.JSONSchemaProps
	if err := fill(&written, root); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &props, nil); err != nil {
		return nil, err
	}
	k := &custom{gvk: gvk}
	var structuralErr, validatorErr error
	k.structural, structuralErr = structuralschema.NewStructural(&props)
	k.validator, _, validatorErr = validation.NewSchemaValidator(&props)
	if err := errors.Join(structuralErr, validatorErr); err != nil {
		return nil, err
	}
	if err := defaulting.PruneDefaults(k.structural); err != nil {
		return nil, err
	}
	if model.Field(version, "subresources", "status") != nil {
		k.status = &apiextensions.CustomResourceSubresourceStatus{}
	}
	if path := model.Text(version, "subresources", "scale", "specReplicasPath"); path != "" {
		k.scale = &apiextensions.CustomResourceSubresourceScale{SpecReplicasPath: path, StatusReplicasPath: ".status.replicas"}
	}
	visitor := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
		k.rules = append(k.rules, s.XValidations...)
		return false
	}}
	visitor.Visit(k.structural)
	k.fields = resourceSchema(k.structural)
	k.cel = newRuleTree(k.structural)
	return k, nil
}

func (k *custom) schema() *fieldSchema { return k.fields }

func (k *custom) strategy(namespaced bool) rest.RESTCreateStrategy {
	return customresource.NewStrategy(nil, namespaced, k.gvk, k.validator, nil, nil, k.status, k.scale, nil)
}

func (k *custom) stored(ctx context.Context, _ sent, fields map[string]any) (map[string]any, error) {
	_, err := k.prepare(ctx, fields)
	return fields, err
}

// prepare turns fields into the stored object.
func (k *custom) prepare(ctx context.Context, fields map[string]any) (context.Context, error) {
	if err := objectmeta.Coerce(nil, fields, k.structural, true, true); err != nil {
		return nil, undecodable{err}
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, k.structural)
	defaulting.Default(fields, k.structural)
	object := &unstructured.Unstructured{Object: fields}
	ctx, err := withRequest(ctx, k.gvk, object.GetNamespace() != "", object)
	if err == nil {
		k.strategy(object.GetNamespace() != "").PrepareForCreate(ctx, object)
	}
	return ctx, err
}

func (k *custom) create(ctx context.Context, s sent, fields map[string]any) ([]model.Problem, error) {
	problems := k.nulls(s, fields)
	ctx, err := k.prepare(ctx, fields)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{Object: fields}
	refusals := s.problemsOf(slices.Concat(
		k.strategy(object.GetNamespace() != "").Validate(ctx, object),
		objectmeta.Validate(ctx, nil, fields, k.structural, false),
		listtype.ValidateListSetsAndMaps(nil, k.structural, fields),
	))
	// The server runs no rule on an invalid object, so a rule that reads a refused field says nothing.
	var refused blindSpots
	for _, refusal := range refusals {
		refused.add(blindField{path: refusal.Path, refused: true})
	}
	return slices.Concat(problems, refusals, slices.DeleteFunc(k.brokenRules(ctx, s, fields, nil), refused.mayCause)), nil
}

// nulls finds the fields whose null a server-side apply keeps, and the schema then refuses.
func (k *custom) nulls(s sent, fields map[string]any) []model.Problem {
	body := model.Without(fields, "metadata")
	if !hasLeaf(body, func(leaf any) bool { return leaf == nil }) {
		return nil
	}
	kept := model.Clone(body)
	if defaulting.Default(kept, k.structural); k.status != nil {
		delete(kept, "status")
	}
	var problems []model.Problem
	for _, problem := range s.problemsOf(validation.ValidateCustomResource(nil, kept, k.validator)) {
		if problem.Kind == model.WrongType {
			problem.ServerSideOnly = true
			problems = append(problems, problem)
		}
	}
	return problems
}

func (k *custom) brokenRules(ctx context.Context, s sent, fields map[string]any, old any, options ...cel.Option) []model.Problem {
	errs, _ := k.cel.validatorFor(fields).Validate(ctx, nil, k.structural, fields, old, celconfig.RuntimeCELCostBudget, options...)
	var problems []model.Problem
	for _, err := range errs {
		// A rule that does not compile is its CRD's fault.
		if !strings.Contains(err.Detail, "rule compile error") && !strings.Contains(err.Detail, "rule compiler initialization error") {
			problems = append(problems, model.Problem{
				Path: resolve(s.Manifest, strings.TrimPrefix(err.Field, "<nil>")), Kind: model.BrokenRule,
				Detail: strings.TrimRight(engine.OneLine(err.Detail), "."), Rule: k.rulesBehind(err),
			})
		}
	}
	return problems
}

// rulesBehind finds the rules that give an error's message, one on each line.
func (k *custom) rulesBehind(err *field.Error) string {
	var fixed, computed []string
	for _, rule := range k.rules {
		written, message := strings.TrimSpace(rule.Rule), strings.TrimSpace(rule.Message)
		if message != "" && strings.HasSuffix(err.Detail, message) || strings.HasSuffix(err.Detail, written) {
			fixed = append(fixed, engine.OneLine(written))
		} else if rule.MessageExpression != "" || err.Detail == "" {
			computed = append(computed, engine.OneLine(written))
		}
	}
	if fixed == nil {
		fixed = computed
	}
	return strings.Join(model.Sorted(fixed), "\n")
}

var keepsOld = regexp.MustCompile(`^(self(\.\w+)* ?== ?oldSelf(\.\w+)*|oldSelf(\.\w+)* ?== ?self(\.\w+)*)$`)

// update runs the rules that compare with the old object. A custom resource keeps no defaults that
// the new form would not get again, so both methods come to the same.
func (k *custom) update(ctx context.Context, before, after *inspection, _ bool) ([]model.Problem, error) {
	if !slices.ContainsFunc(k.rules, func(rule apiextensionsv1.ValidationRule) bool { return strings.Contains(rule.Rule, "oldSelf") }) {
		return nil, nil
	}
	oldProblems, oldErr := before.create(ctx, k)
	problems, nowErr := after.create(ctx, k)
	if err := errors.Join(oldErr, nowErr); err != nil || len(oldProblems) > 0 && len(problems) == 0 {
		return nil, err // The server never stored an old form that it refuses.
	}
	live, oldErr := before.stored(ctx, k)
	next, nowErr := after.stored(ctx, k)
	if err := errors.Join(oldErr, nowErr); err != nil {
		return nil, err
	}
	isFresh := hasSame(k.brokenRules(ctx, after.sent, next, nil))
	var found []model.Problem
	for _, broken := range slices.DeleteFunc(k.brokenRules(ctx, after.sent, next, live), isFresh) {
		changed := immutableChanges([]model.Path{broken.Path}, live, next)
		if changed == nil || !keepsOld.MatchString(broken.Rule) && !immutability.MatchString(broken.Detail) {
			found = append(found, broken)
			continue
		}
		// A rule on a mapping names the fields that it guards.
		if named := slices.DeleteFunc(slices.Clone(changed[0].Changes), func(change model.Path) bool {
			return len(change) == len(broken.Path) || !mentions(broken.Rule, fmt.Sprint(change[len(broken.Path)]))
		}); len(named) > 0 {
			changed[0].Path, changed[0].Changes = named[0][:len(broken.Path)+1], named
		}
		found = append(found, changed...)
	}
	return found, nil
}

// judgeRatchet finds the problems of a custom resource that an update may keep, since it leaves their values alone.
func judgeRatchet(ctx context.Context, of kind, old, now sent) ([]model.Problem, error) {
	k, isCustom := of.(*custom)
	if !isCustom {
		return nil, nil
	}
	live, liveErr := storedBy(ctx, k, old)
	next, nextErr := storedBy(ctx, k, now)
	if err := errors.Join(liveErr, nextErr); err != nil {
		return nil, err
	}
	both := common.NewCorrelatedObject(next, live, &celmodel.Structural{Structural: k.structural})
	isRefused := hasLike(slices.Concat(
		now.problemsOf(validation.ValidateCustomResourceUpdate(nil, next, live, k.validator, validation.WithRatcheting(both))),
		k.brokenRules(ctx, now, next, live, cel.WithRatcheting(both)),
	))
	fresh := append(now.problemsOf(validation.ValidateCustomResource(nil, next, k.validator)), k.brokenRules(ctx, now, next, nil)...)
	return slices.DeleteFunc(fresh, isRefused), nil
}

// unknownKind is a kind without a schema. Its labels and annotations are those of any object.
type unknownKind struct{}

func (unknownKind) schema() *fieldSchema { return withMetadata(&fieldSchema{rest: anything}) }

func (unknownKind) stored(_ context.Context, _ sent, fields map[string]any) (map[string]any, error) {
	return fields, nil
}

func (unknownKind) create(_ context.Context, s sent, fields map[string]any) ([]model.Problem, error) {
	object, metadata := &unstructured.Unstructured{Object: fields}, field.NewPath("metadata")
	return s.problemsOf(slices.Concat(
		metav1validation.ValidateLabels(object.GetLabels(), metadata.Child("labels")),
		apivalidation.ValidateAnnotations(object.GetAnnotations(), metadata.Child("annotations")),
	)), nil
}

func (unknownKind) update(context.Context, *inspection, *inspection, bool) ([]model.Problem, error) {
	return nil, nil
}

// ruleTree has the CEL rules of a schema, and compiles those of a field when an object first sets it. A large CRD
// has hundreds, of which a repository reaches few.
type ruleTree struct {
	// own has the rules of this node, but for those that the trees below it have.
	own        func() *cel.Validator
	properties map[string]*ruleTree
	// items and values are those of a list and of a mapping with free keys.
	items, values *ruleTree
}

// newRuleTree gives nil for a schema without rules.
func newRuleTree(root *structuralschema.Structural) *ruleTree {
	inAllOf := false
	visitor := structuralschema.Visitor{NestedValueValidation: func(v *structuralschema.NestedValueValidation) bool {
		inAllOf = inAllOf || len(v.XValidations) > 0
		return false
	}}
	if visitor.Visit(root); inAllOf { // Such rules cannot be compiled apart from the others.
		compile := func() *cel.Validator { return cel.NewValidator(root, true, celconfig.PerCallLimit) }
		return &ruleTree{own: sync.OnceValue(compile)}
	}
	return rulesAt(root, true)
}

func rulesAt(s *structuralschema.Structural, isRoot bool) *ruleTree {
	if s == nil {
		return nil
	}
	t := &ruleTree{}
	if s.Type != "" { // The server passes over what lies below a field without a type.
		t.items = rulesAt(s.Items, false)
		if s.AdditionalProperties != nil {
			t.values = rulesAt(s.AdditionalProperties.Structural, false)
		}
		for name, property := range s.Properties {
			if below := rulesAt(&property, false); below != nil {
				if t.properties == nil {
					t.properties = map[string]*ruleTree{}
				}
				t.properties[name] = below
			}
		}
	}
	if len(s.XValidations) == 0 && t.items == nil && t.values == nil && t.properties == nil {
		return nil
	}
	t.own = sync.OnceValue(func() *cel.Validator {
		if len(s.XValidations) == 0 {
			return &cel.Validator{Schema: s}
		}
		alone := s.DeepCopy()
		dropRules := structuralschema.Visitor{Structural: func(inner *structuralschema.Structural) bool {
			inner.XValidations = nil
			return true
		}}
		dropRules.Visit(alone)
		alone.XValidations = s.XValidations
		return cel.NewValidator(alone, isRoot || s.XEmbeddedResource, celconfig.PerCallLimit)
	})
	return t
}

// validatorFor has all the rules that some values of the node reach. It may be nil, which accepts anything.
func (t *ruleTree) validatorFor(values ...any) *cel.Validator {
	if t == nil || len(values) == 0 || t.own() == nil {
		return nil
	}
	validator := *t.own()
	if t.items == nil && t.values == nil && t.properties == nil {
		return &validator
	}
	var items, free []any
	named := map[string][]any{}
	for _, value := range values {
		items = append(items, model.List(value)...)
		for name, field := range model.Map(value) {
			if free = append(free, field); t.properties[name] != nil {
				named[name] = append(named[name], field)
			}
		}
	}
	validator.Items, validator.AdditionalProperties = t.items.validatorFor(items...), t.values.validatorFor(free...)
	validator.Properties = make(map[string]cel.Validator, len(named))
	for name, fields := range named {
		if below := t.properties[name].validatorFor(fields...); below != nil {
			validator.Properties[name] = *below
		}
	}
	return &validator
}
