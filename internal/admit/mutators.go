package admit

import (
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/kyverno"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// mutator is a webhook or a policy that may change objects, and that gitlint does not run.
type mutator struct {
	object *model.Object
	takes  func(*request) bool
	// writes is the part of a policy that says what it changes. It is nil for a webhook, which may change anything.
	writes any
}

// readMutators leaves out what does not decode, which is reported as an object. A webhook for every
// kind belongs to a policy engine, so the engine's policies count in its place.
func (c *check) readMutators() (all []mutator) {
	for _, object := range slices.Concat(c.Head.Objects, c.Head.Externals) {
		group := object.Group()
		if !strings.Contains(group, ".") || cluster.IsCRD(object.Ref) { // That is most of them, and none mutates.
			continue
		}
		switch spec := object.Manifest["spec"]; {
		case object.Is(admissionGroup, "MutatingWebhookConfiguration"):
			for _, webhook := range model.List(object.Manifest, "webhooks") {
				criteria, isReadable := engine.CriteriaOf(webhook)
				if isReadable && !slices.ContainsFunc(criteria.ResourceRules, takesEveryKind) {
					all = append(all, mutator{object, func(r *request) bool { return c.matchesEver(&criteria, r) }, nil})
				}
			}
		case group == "kyverno.io":
			for _, rule := range model.List(spec, "rules") {
				if writes := model.Field(rule, "mutate"); writes != nil {
					all = append(all, mutator{object, namesKind(model.Field(rule, "match")), writes})
				}
			}
		case group == kyverno.CELGroup: // Those are run.
		case group != admissionGroup && (strings.Contains(strings.ToLower(group+object.Kind), "mutat") || model.Field(spec, "mutating") == true):
			// Gatekeeper's mutators name their field. Those of other engines are programs.
			all = append(all, mutator{object, namesKind(model.Field(spec, "applyTo")), model.Field(spec, "location")})
		}
	}
	return all
}

// notRun notes a mutating policy in CEL that matches the request, and whose answer Git does not settle.
func (r *request) notRun(policy *model.Object) {
	spec := policy.Manifest["spec"]
	writes := []any{model.Field(spec, "mutations"), model.Field(spec, "variables")}
	r.skipped = append(r.skipped, mutator{policy, func(*request) bool { return true }, writes})
}

func takesEveryKind(rule admissionv1.NamedRuleWithOperations) bool {
	return slices.Contains(rule.APIGroups, "*") && (slices.Contains(rule.Resources, "*") || slices.Contains(rule.Resources, "*/*"))
}

// namesKind matches by the lists called kinds in an engine's criteria. Without one, every kind matches.
func namesKind(criteria any) func(*request) bool {
	var kinds []string
	model.WalkLeaves(criteria, func(path model.Path, leaf any) {
		if kind := model.Text(leaf); path.LastKey() == "kinds" {
			kinds = append(kinds, kind[strings.LastIndexByte(kind, '/')+1:])
		}
	})
	return func(r *request) bool {
		return len(kinds) == 0 || slices.ContainsFunc(kinds, func(kind string) bool {
			return kind == r.GVK.Kind || strings.Contains(kind, "*") || kind == podKind.Kind && podMakers[r.GVK.Kind].kind != ""
		})
	}
}

// assumesUnwritten names a mutator that gitlint does not run, and that may write a field with one of these names
// in the request's object or in the one that it is made from. A policy must mention one, if there are any.
// Webhooks do not say what they write, so the caller decides whether they count.
func (c *check) assumesUnwritten(r *request, names []string, webhooks bool) []model.Assumption {
	if r.GVK.Group == admissionGroup {
		return nil
	}
	for _, m := range slices.Concat(r.skipped, c.mutators()) {
		mayWrite := m.writes == nil && (webhooks || m.object.Group() != admissionGroup) ||
			m.writes != nil && (len(names) == 0 || model.Mentions(m.writes, names...))
		if mayWrite && (m.takes(r) || r.parent != nil && m.takes(r.parent)) {
			return assume(model.AssumesMutation, "%s, which gitlint does not run, leaves the field as it is", m.object)
		}
	}
	return nil
}

// assumesNamespaceUnwritten is assumesUnwritten for the request's Namespace, if a policy's CEL reads that.
func (c *check) assumesNamespaceUnwritten(r *request, policy *model.Object, names []string) []model.Assumption {
	namespace := c.Find("", "Namespace", "", r.Namespace)
	if namespace == nil || !model.Mentions(policy.Manifest["spec"], "namespaceObject") {
		return nil
	}
	return c.assumesUnwritten(c.requestFor(namespace, nil), names, true)
}

// holders are the fields on the way to nearly any other, so they say nothing about what is read or written.
var holders = []string{"spec", "metadata", "template", "jobTemplate", "containers", "initContainers", "object"}

func namesOn(path model.Path) (keys []string) {
	for _, step := range path {
		if key, isKey := step.(string); isKey && !slices.Contains(holders, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

var selected = regexp.MustCompile(`\.\??([A-Za-z_]\w*)(\(?)`)

// namesIn lists the fields that a CEL expression selects.
func namesIn(expression string) []string {
	var path model.Path
	for _, found := range selected.FindAllStringSubmatch(expression, -1) {
		if isCall := found[2] != ""; !isCall {
			path = append(path, found[1])
		}
	}
	return namesOn(path)
}

// fillable are the fields of built-in kinds in or below which mutators add what is required. The rest,
// such as a selector or a Service's ports, is structure that only the object's author can give.
var fillable = []any{
	"accessModes", "annotations", "caBundle", "data", "image", "resources", "securityContext", "volumeMounts",
}

func isFillable(path model.Path) bool {
	return slices.ContainsFunc(path, func(step any) bool { return slices.Contains(fillable, step) })
}

// matchesEver reports whether a webhook may see a request, or saw the creation of the object that it updates.
func (c *check) matchesEver(criteria *admissionv1.MatchResources, r *request) bool {
	created := *r
	created.Operation = admission.Create
	return c.matches(criteria, r) != no || c.matches(criteria, &created) != no
}
