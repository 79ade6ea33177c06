// Package gatekeeper runs Gatekeeper's Rego constraints through its own libraries.
package gatekeeper

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode"

	templatesv1 "github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1beta1"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/reviews"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/wildcard"
	"github.com/open-policy-agent/opa/v1/ast"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Group is the API group of constraints.
const Group = "constraints.gatekeeper.sh"

// webhookName is also the name of the point at which the webhook enforces constraints.
const webhookName = "validation.gatekeeper.sh"

// Constraints lists those of a cluster. One whose template Git does not hold is unjudged.
func Constraints(x *cluster.Index) (all []engine.Policy) {
	webhook := sync.OnceValue(func() *registrationv1.MatchResources { return findWebhook(x) })
	inventory := sync.OnceValue(func() []any { return inventoryOf(x) })
	for _, objects := range [][]*model.Object{x.Cluster.Objects, x.Cluster.Externals} {
		for _, object := range objects {
			if !strings.HasPrefix(object.APIVersion, Group) || !cluster.Applied(object) || x.IsRepeat(object) {
				continue
			}
			spec := object.Manifest["spec"]
			program := map[string]any{"kind": object.Kind, "name": object.Name, "spec": spec, "exempt": exemptNamespaces(x)}
			for _, template := range x.OfKind("templates.gatekeeper.sh", "ConstraintTemplate") {
				if strings.EqualFold(template.Name, object.Kind) {
					program["template"] = template.Manifest["spec"]
				}
			}
			if model.Mentions(model.Field(program, "template", "targets"), "inventory") {
				program["inventory"], program["whole"] = inventory(), x.Cluster.Complete()
			}
			all = append(all, engine.Policy{
				Object: object, Program: program, Webhook: webhook(),
				Kinds: model.Field(spec, "match", "kinds"), Audits: actionOf(spec) == engine.Audit,
			})
		}
	}
	return all
}

// findWebhook gives the chart's default selector where Gatekeeper is not rendered.
func findWebhook(x *cluster.Index) *registrationv1.MatchResources {
	for _, object := range x.OfKind(registrationv1.GroupName, "ValidatingWebhookConfiguration") {
		for _, webhook := range model.List(object.Manifest, "webhooks") {
			if model.Text(webhook, "name") == webhookName {
				criteria, _ := engine.CriteriaOf(webhook)
				return &criteria
			}
		}
	}
	return &registrationv1.MatchResources{NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "admission.gatekeeper.sh/ignore", Operator: metav1.LabelSelectorOpDoesNotExist},
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"gatekeeper-system"}},
	}}}
}

func exemptNamespaces(x *cluster.Index) (patterns []any) {
	for _, config := range x.OfKind("config.gatekeeper.sh", "Config") {
		for _, entry := range model.List(config.Manifest, "spec", "match") {
			if processes := model.List(entry, "processes"); slices.Contains(processes, "*") || slices.Contains(processes, "webhook") {
				patterns = append(patterns, model.List(entry, "excludedNamespaces")...)
			}
		}
	}
	return patterns
}

// inventoryOf lists the objects of the kinds that Gatekeeper is told to sync, or all where Git does not say.
// Secrets stay out, because a message could quote them.
func inventoryOf(x *cluster.Index) []any {
	synced := map[string]bool{}
	for _, object := range slices.Concat(x.OfKind("config.gatekeeper.sh", "Config"), x.OfKind("syncset.gatekeeper.sh", "SyncSet")) {
		spec := object.Manifest["spec"]
		for _, entry := range slices.Concat(model.List(spec, "sync", "syncOnly"), model.List(spec, "gvks")) {
			synced[model.Text(entry, "group")+"/"+model.Text(entry, "kind")] = true
		}
	}
	all := []any{}
	for _, object := range slices.Concat(x.Cluster.Objects, x.Cluster.Externals) {
		isSynced := synced[object.Group()+"/"+object.Kind] || len(synced) == 0 && !cluster.IsCRD(object.Ref)
		if isSynced && object.Hook == nil && object.Name != "" && !object.Is("", "Secret") {
			namespace := object.Namespace
			if clusterScoped, _ := x.Scope(cluster.IDOf(object.Ref).GroupKind()); clusterScoped {
				namespace = ""
			}
			all = append(all, model.Set(object.Manifest, model.PathOf("metadata", "namespace"), namespace))
		}
	}
	return all
}

// actionOf is what the webhook does with a violation.
func actionOf(spec any) engine.Action {
	actions := []string{model.Text(spec, "enforcementAction")}
	for _, scoped := range model.List(spec, "scopedEnforcementActions") {
		// The admission policies that Gatekeeper generates deny the same objects.
		if actions[0] == "scoped" && model.Mentions(model.Field(scoped, "enforcementPoints"), webhookName, "vap.k8s.io", "*") {
			actions = append(actions, model.Text(scoped, "action"))
		}
	}
	switch {
	case actions[0] == "" || slices.Contains(actions, "deny") || model.IsUnknown(actions[0]):
		return engine.Deny
	case slices.Contains(actions, "warn"):
		return engine.Warn
	}
	return engine.Audit
}

// constraint is a compiled Program.
type constraint struct {
	program map[string]any
	// source is the Rego and the parameters, where fields are named.
	source string
	// informed has the inventory, and bare has none.
	informed, bare func() (*client.Client, error)
}

// Compile prepares a Policy's Program. The context must last as long as the result is used.
func Compile(ctx context.Context, program map[string]any) engine.Reviewer {
	c := &constraint{program: program}
	var source strings.Builder
	parts := map[string]any{"code": model.Field(program, "template", "targets"), "given": model.Field(program, "spec", "parameters")}
	model.WalkLeaves(parts, func(path model.Path, leaf any) {
		if path[0] == "given" || slices.Contains(path, "rego") || slices.Contains(path, "libs") {
			source.WriteString(model.Text(leaf) + "\n")
		}
	})
	c.source = source.String()
	inventory := model.List(program, "inventory")
	c.informed = sync.OnceValues(func() (*client.Client, error) { return newClient(ctx, program, inventory) })
	c.bare = sync.OnceValues(func() (*client.Client, error) { return newClient(ctx, program, nil) })
	return c
}

// impure lists the functions that use the network, the clock or chance. A schema may refer to an address.
func impure() []string {
	names := []string{"json.match_schema", "json.verify_schema", "external_data"}
	for _, builtin := range ast.Builtins {
		if builtin.Nondeterministic {
			names = append(names, builtin.Name)
		}
	}
	return names
}

func newClient(ctx context.Context, program map[string]any, inventory []any) (*client.Client, error) {
	kind := model.Text(program, "kind")
	versioned, err := engine.Convert[templatesv1.ConstraintTemplate](map[string]any{
		"metadata": map[string]any{"name": strings.ToLower(kind)}, "spec": program["template"],
	})
	if err != nil {
		return nil, err
	}
	template, err := versioned.ToVersionless()
	driver, driverErr := rego.New(rego.DisableBuiltins(impure()...))
	if err != nil || driverErr != nil {
		return nil, errors.Join(err, driverErr)
	}
	made, err := client.NewClient(client.Targets(&target.K8sValidationTarget{}), client.Driver(driver),
		client.EnforcementPoints(webhookName))
	if err != nil {
		return nil, err
	}
	if _, err := made.AddTemplate(ctx, template); err != nil {
		return nil, err
	}
	// The action is left out, so that every violation is reported.
	spec := map[string]any{}
	for _, key := range []string{"match", "parameters"} {
		if value := model.Field(program, "spec", key); value != nil {
			spec[key] = value
		}
	}
	if _, err := made.AddConstraint(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": Group + "/v1beta1", "kind": kind, "metadata": map[string]any{"name": program["name"]}, "spec": spec,
	}}); err != nil {
		return nil, err
	}
	for _, object := range inventory {
		if _, err := made.AddData(ctx, &unstructured.Unstructured{Object: model.Map(object)}); err != nil {
			return nil, err
		}
	}
	return made, nil
}

// Review implements engine.Reviewer.
func (c *constraint) Review(ctx context.Context, r *engine.Request) (answer engine.Answer, err error) {
	namespace, spec := r.Scope(), c.program["spec"]
	if namespace != "" && slices.ContainsFunc(model.List(c.program, "exempt"), func(pattern any) bool {
		return wildcard.Wildcard(model.Text(pattern)).Matches(namespace)
	}) {
		return answer, nil
	}
	action := actionOf(spec)
	selectsByLabel := model.Field(spec, "match", "namespaceSelector") != nil && r.Namespace != "" && !r.NamespaceKnown
	matchReads := ""
	if model.Field(spec, "match", "labelSelector") != nil {
		matchReads = " labels"
	}
	_, broken := c.informed()
	if broken != nil || selectsByLabel || model.IsUnknown(spec) || len(r.Unseen(c.source+matchReads)) > 0 {
		return engine.Unjudged(action), nil
	}
	messages, err := violations(ctx, c.informed, r)
	if err != nil || len(messages) == 0 {
		return answer, err
	}
	var regardless []string
	if c.program["inventory"] != nil && c.mayMissObjects() {
		if regardless, err = violations(ctx, c.bare, r); err != nil {
			return answer, err
		}
	}
	// All violations make one failure, as they make one answer of the webhook.
	failure := engine.Failure{Message: strings.Join(messages, "; "), Action: action, Source: c.source}
	failure.RestsOnAbsence = len(regardless) > 0
	if r.GVK.Kind == "Secret" {
		failure.Message = "its message may quote the Secret"
	}
	return engine.Answer{Failures: []engine.Failure{failure}}, nil
}

// mayMissObjects is true where the inventory surely is not the cluster's: something was not rendered, or the
// template looks for a kind of which Git has no object, such as a provider's StorageClass.
func (c *constraint) mayMissObjects() bool {
	held := map[string]bool{}
	for _, object := range model.List(c.program, "inventory") {
		held[model.Text(object, "kind")] = true
	}
	for line := range strings.Lines(c.source) {
		if _, rest, reads := strings.Cut(line, "data.inventory"); reads {
			for _, word := range strings.FieldsFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) }) {
				if unicode.IsUpper(rune(word[0])) && !held[word] {
					return true
				}
			}
		}
	}
	return c.program["whole"] != true
}

func violations(ctx context.Context, load func() (*client.Client, error), r *engine.Request) ([]string, error) {
	c, err := load()
	if err != nil {
		return nil, err
	}
	header := r.Header()
	review := &target.AugmentedReview{AdmissionRequest: header, Source: types.SourceTypeOriginal, IsAdmission: true}
	if header.Object.Raw, err = json.Marshal(r.Object); err == nil && r.Old != nil {
		header.OldObject.Raw, err = json.Marshal(r.Old)
	}
	if err != nil {
		return nil, err
	}
	if r.NamespaceObject != nil {
		namespace, _ := decode.As[corev1.Namespace](r.NamespaceObject)
		review.Namespace = &namespace
	}
	responses, err := c.Review(ctx, review, reviews.EnforcementPoint(webhookName), reviews.Namespace(r.NamespaceObject))
	if err != nil {
		return nil, err
	}
	var messages []string
	for _, result := range responses.Results() {
		messages = append(messages, result.Msg)
	}
	return model.Sorted(messages), nil
}
