// Package kyverno runs Kyverno's policies. Its engine cannot be linked, so this package is the walk between
// Kyverno's own packages for JMESPath, patterns, anchors, wildcards and CEL. It follows version 1.19.
package kyverno

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	policies "github.com/kyverno/api/api/policies.kyverno.io/v1beta1"
	mutating "github.com/kyverno/kyverno/pkg/cel/policies/mpol/autogen"
	validating "github.com/kyverno/kyverno/pkg/cel/policies/vpol/autogen"
	"github.com/kyverno/kyverno/pkg/config"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// The API groups of ClusterPolicy and Policy, and of the kinds that are written in CEL.
const (
	legacyGroup = "kyverno.io"
	CELGroup    = "policies.kyverno.io"
)

// Validators lists a cluster's policies that can deny an object.
func Validators(x *cluster.Index) []engine.Policy {
	return slices.Concat(legacyPolicies(x, "validate", "verifyImages"), celPolicies(x, "ValidatingPolicy", "ImageValidatingPolicy"))
}

// Mutators lists a cluster's MutatingPolicies.
func Mutators(x *cluster.Index) []engine.Policy { return celPolicies(x, "MutatingPolicy") }

// Generators lists a cluster's policies with rules that generate objects.
func Generators(x *cluster.Index) []engine.Policy { return legacyPolicies(x, "generate") }

// legacyPolicies lists those that have a rule with one of the keys.
func legacyPolicies(x *cluster.Index, keys ...string) (all []engine.Policy) {
	for _, object := range slices.Concat(x.OfKind(legacyGroup, "ClusterPolicy"), x.OfKind(legacyGroup, "Policy")) {
		spec := object.Manifest["spec"]
		var matches []any
		for _, rule := range model.List(spec, "rules") {
			if slices.ContainsFunc(keys, func(key string) bool { return model.Field(rule, key) != nil }) {
				matches = append(matches, model.Field(rule, "match"))
			}
		}
		if matches == nil || x.IsRepeat(object) {
			continue
		}
		policy := policyOf(x, object, spec)
		policy.Kinds, policy.Program["rules"] = matches, keys[0]
		policy.Audits = model.Field(spec, "admission") == false || !mayEnforce(spec)
		all = append(all, policy)
	}
	return all
}

func mayEnforce(spec any) (enforces bool) {
	model.WalkLeaves(spec, func(path model.Path, leaf any) {
		isAction := len(path) > 0 && strings.HasSuffix(strings.ToLower(fmt.Sprint(path[len(path)-1])), "action")
		enforces = enforces || isAction && (strings.EqualFold(model.Text(leaf), "enforce") || model.IsUnknown(leaf))
	})
	return enforces
}

// celPolicies lists those of the kinds and of their namespaced forms, each also as autogen rewrites it for controllers.
func celPolicies(x *cluster.Index, kinds ...string) (all []engine.Policy) {
	for _, kind := range kinds {
		for _, object := range slices.Concat(x.OfKind(CELGroup, kind), x.OfKind(CELGroup, "Namespaced"+kind)) {
			evaluation := model.Field(object.Manifest, "spec", "evaluation")
			if x.IsRepeat(object) || cmp.Or(model.Text(evaluation, "mode"), "Kubernetes") != "Kubernetes" ||
				model.Field(evaluation, "admission", "enabled") == false {
				continue
			}
			for _, spec := range sharedForms(kind, object.Manifest["spec"]) {
				criteria, unreadable := decode.As[registrationv1.MatchResources](model.Field(spec, "matchConstraints"))
				// A policy with targets changes other objects than the one that is admitted.
				if len(unreadable) == 0 && len(criteria.ResourceRules) > 0 && model.Field(spec, "targetMatchConstraints", "resourceRules") == nil {
					policy := policyOf(x, object, spec)
					policy.Criteria, policy.Audits = &criteria, celAction(spec) == engine.Audit
					all = append(all, policy)
				}
			}
		}
	}
	return all
}

var knownForms = cache.NewShared[[]any](8 << 20)

func sharedForms(kind string, spec any) []any {
	const growth = 16
	content := cache.Encode([]any{kind, spec})
	return knownForms.Get(cache.KeyOfData(content), growth*len(content), func() []any { return forms(kind, spec) })
}

// forms is a spec, and those that autogen makes of it. It has none for a spec that does not decode, which is
// reported as an object.
func forms(kind string, spec any) []any {
	var generated any
	var err error
	if kind == "MutatingPolicy" {
		typed, _ := decode.As[policies.MutatingPolicySpec](spec)
		generated, err = mutating.Autogen(&policies.MutatingPolicy{Spec: typed})
	} else {
		typed, _ := decode.As[policies.ValidatingPolicySpec](spec)
		if len(typed.Validations) == 0 || kind != "ValidatingPolicy" {
			return []any{spec}
		}
		generated, err = validating.Autogen(&policies.ValidatingPolicy{Spec: typed})
	}
	byController, convertErr := engine.Convert[map[string]any](generated)
	if err != nil || convertErr != nil {
		return nil
	}
	all := []any{spec}
	for _, controllers := range []string{"defaults", "cronjobs"} {
		form := model.Map(byController, controllers, "spec")
		if len(model.List(form, "matchConstraints", "resourceRules")) > 0 {
			all = append(all, form)
		}
	}
	return all
}

// program is a Policy's Program, decoded.
type program struct {
	Kind, Namespace string
	// Rules is the key of the legacy rules that are to run, and Controllers the annotation that limits autogen.
	Rules         string
	Controllers   *string
	Settings      map[string]string
	Exceptions    []exception
	IgnoresErrors bool

	config config.Configuration
	cel    *celRunner
	// conditions are those that the API server checks before it calls Kyverno.
	conditions []registrationv1.MatchCondition
}

// exception is the spec of a PolicyException of either API group.
type exception struct {
	RuleNames   []string
	Match       criteria
	Conditions  any
	PodSecurity []control

	MatchConditions       []registrationv1.MatchCondition
	Images, AllowedValues []any
}

// Compile prepares a Policy's Program.
func Compile(source map[string]any) (engine.Reviewer, error) {
	p, err := engine.Convert[*program](source)
	if err != nil {
		return nil, err
	}
	p.config, p.cel = config.NewDefaultConfiguration(false), newCELRunner(p.Namespace)
	p.config.Load(&corev1.ConfigMap{Data: p.Settings})
	p.conditions, _ = decode.As[[]registrationv1.MatchCondition](model.Field(source, "spec", "webhookConfiguration", "matchConditions"))
	if len(p.conditions) == 0 {
		p.conditions = p.config.GetMatchConditions()
	}
	if p.Rules != "" {
		return newLegacy(p, source["spec"])
	}
	return newCELPolicy(p, source["spec"])
}
