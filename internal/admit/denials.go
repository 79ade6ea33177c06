package admit

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// binding is a ValidatingAdmissionPolicy that is in force.
type binding struct {
	policyObject, object *model.Object
	policy               *admissionv1.ValidatingAdmissionPolicySpec
	*admissionv1.ValidatingAdmissionPolicyBindingSpec
	digest string
}

// readBindings leaves out what does not decode, which is reported as an object.
func (c *check) readBindings() []binding {
	var all []binding
	for _, object := range c.OfKind(admissionGroup, "ValidatingAdmissionPolicyBinding") {
		spec, err := decode[admissionv1.ValidatingAdmissionPolicyBindingSpec](model.Map(object.Manifest, "spec"))
		policyObject := c.Find(admissionGroup, "ValidatingAdmissionPolicy", "", spec.PolicyName)
		if err != nil || policyObject == nil || c.IsRepeat(object) ||
			!slices.Contains(spec.ValidationActions, admissionv1.Deny) && !slices.Contains(spec.ValidationActions, admissionv1.Warn) {
			continue
		}
		written := model.Map(policyObject.Manifest, "spec")
		if policy, err := decode[admissionv1.ValidatingAdmissionPolicySpec](written); err == nil && policy.MatchConstraints != nil {
			all = append(all, binding{policyObject, object, policy, spec, cache.Digest(written)})
		}
	}
	return all
}

// candidate is an object, or a pod that it makes, on its way through admission.
type candidate struct {
	target
	sent
	from   source
	digest string
	// old is nil for a creation.
	old map[string]any
	// at leads to the pod's template, and is nil for the object itself.
	at model.Path
	// ranges fill in a pod's resources.
	ranges []any
}

func (c *check) denials(ctx context.Context, s submission, from source) ([]model.Denial, error) {
	if len(c.bindings) == 0 || s.Group() == admissionGroup && strings.Contains(s.Kind, "AdmissionPolicy") {
		return nil, nil
	}
	var denials []model.Denial
	for _, candidate := range c.candidates(s, from) {
		for _, b := range c.bindings {
			failures, err := c.failures(ctx, b, s, candidate)
			if err != nil {
				return denials, err
			}
			for _, f := range failures {
				denial := model.Denial{
					Object: s.Object, Policy: b.policyObject, Binding: b.object, Path: writtenPart(candidate.at.With(f.Path...), s.Manifest),
					Message: f.Message, Expression: f.Expression, OfPods: candidate.at != nil,
					Denies: slices.Contains(b.ValidationActions, admissionv1.Deny),
				}
				if name := c.mutatorOf(candidate.target); name != "" && (strings.Contains(f.Expression, "has(") || strings.Contains(f.Expression, " in ") ||
					strings.Contains(f.Expression, "?") || strings.Contains(f.Message, "no such key")) {
					denial.Doubt = name + " fills in what is missing"
				}
				denials = append(denials, denial)
			}
		}
	}
	return denials, nil
}

func writtenPart(path model.Path, manifest map[string]any) model.Path {
	for _, written := path.Get(manifest); !written; _, written = path.Get(manifest) {
		path = path[:len(path)-1]
	}
	return path
}

func (c *check) candidates(s submission, from source) []candidate {
	own := candidate{target: c.targetOf(s, from), sent: s.sent, from: from, digest: s.key()}
	if s.before != nil {
		own.old = s.before.Manifest
	}
	all := []candidate{own}
	var ranges []any
	for _, object := range c.OfKind("", "LimitRange") {
		if object.Namespace == s.Namespace {
			ranges = append(ranges, object.Manifest)
		}
	}
	for _, template := range cluster.Pods(s.Object) {
		if len(template.Path) == 0 {
			all[0].ranges = ranges
		} else if from.origin == fromKubernetes { // An operator may change a template in any way.
			pod := podOf(s.Object, template)
			pod.ranges, pod.variablesPending = ranges, s.sent.variablesPending
			all = append(all, pod)
		}
	}
	return all
}

func podOf(workload *model.Object, template cluster.PodTemplate) candidate {
	written, _ := template.Path.Get(workload.Manifest)
	controller := map[string]any{"apiVersion": workload.APIVersion, "kind": workload.Kind, "name": workload.Name, "uid": "0", "controller": true}
	if maker, indirect := map[string]string{"Deployment": "ReplicaSet", "CronJob": "Job"}[workload.Kind]; indirect {
		controller["kind"] = maker
	}
	pod := map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": template.Spec, "metadata": map[string]any{
		"name": workload.Name + "-x", "generateName": workload.Name + "-", "namespace": workload.Namespace, "ownerReferences": []any{controller},
		"labels": model.Field(written, "metadata", "labels"), "annotations": model.Field(written, "metadata", "annotations"),
	}}
	gvk := corev1.SchemeGroupVersion.WithKind("Pod")
	return candidate{
		target: target{gvk, corev1.SchemeGroupVersion.WithResource("pods"), workload.Namespace, workload.Name + "-x", template.Labels, admission.Create},
		sent:   sent{manifest: pod}, digest: cache.Digest(pod), at: template.Path,
		from: source{origin: fromKubernetes, key: "v1/Pod", load: func() (kind, error) { return newBuiltIn(gvk) }},
	}
}

// failures asks one binding's policy, once for each of its parameters.
func (c *check) failures(ctx context.Context, b binding, s submission, it candidate) ([]failure, error) {
	matched := min(c.matches(b.policy.MatchConstraints, it.target), c.matches(b.MatchResources, it.target))
	if matched == no {
		return nil, nil
	}
	parameters := c.parameters(b, it.namespace)
	if len(parameters) == 0 || model.IsUnknown(b.policyObject.Manifest["spec"]) {
		return []failure{{}}, nil
	}
	r := review{target: it.target, unknown: []string{"userInfo", "authorizer", "dryRun", "request.options"}}
	if it.namespace != "" {
		var known bool
		if r.namespace, known = c.namespace(it.namespace); !known || model.IsUnknown(r.namespace) {
			r.unknown = append(r.unknown, "namespaceObject")
		}
	}
	var all []failure
	for _, r.params = range parameters {
		key := []string{"policy", b.digest, it.digest, s.SchemaDigest, cache.Digest([]any{it.old, it.ranges, r.namespace, r.params, len(r.unknown), it.resource.Resource})}
		v, err := c.run(ctx, it.from, c.Cluster.Kube.Minor, key, func(k kind) (v verdict, err error) {
			p, err := c.policies.get(b.digest, func() (*policy, error) { return compilePolicy(b.policyObject.Name, b.policy) })
			if err == nil && it.at == nil {
				it.manifest, err = s.Whole()
			}
			if err == nil {
				v.Failures, err = it.review(ctx, k, p, r)
			}
			return v, err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, v.Failures...)
	}
	if matched == maybe && len(all) > 0 {
		return []failure{{}}, nil
	}
	return all, nil
}

// parameters gives one nil for a policy without any, and none where Git does not hold them.
func (c *check) parameters(b binding, namespace string) (all []map[string]any) {
	if b.policy.ParamKind == nil || b.ParamRef == nil {
		return []map[string]any{nil}
	}
	if b.ParamRef.Namespace != "" {
		namespace = b.ParamRef.Namespace
	}
	kind := schema.FromAPIVersionAndKind(b.policy.ParamKind.APIVersion, b.policy.ParamKind.Kind).GroupKind()
	clusterScoped, _ := c.Scope(kind)
	for _, object := range c.OfKind(kind.Group, kind.Kind) {
		if (clusterScoped || object.Namespace == namespace) && (b.ParamRef.Name == "" || b.ParamRef.Name == object.Name) &&
			matchLabels(b.ParamRef.Selector, model.Map(object.Manifest, "metadata", "labels"), true) == yes && kind.Kind != "Secret" {
			all = append(all, object.Manifest)
		}
	}
	return all
}

func (it candidate) review(ctx context.Context, k kind, p *policy, r review) (_ []failure, err error) {
	r.unknown = slices.Concat(r.unknown, placeholderNames(it.sent), placeholderNames(sent{manifest: r.params}))
	if it.from.origin == nowhere { // Its CRD may have defaults.
		r.unknown = append(r.unknown, "object.spec")
	}
	if r.object, err = it.stored(ctx, k, it.manifest); err == nil && it.old != nil {
		r.old, err = it.stored(ctx, k, model.Set(it.old, model.PathOf("apiVersion"), it.manifest["apiVersion"]))
	}
	if err != nil {
		return nil, err
	}
	return p.review(ctx, r)
}

// stored is an object as a policy sees it: with its defaults, and a pod with what the server's own plugins add.
func (it candidate) stored(ctx context.Context, k kind, manifest map[string]any) (map[string]any, error) {
	it.manifest = manifest
	in, err := prepare(k, it.sent)
	if err != nil {
		return nil, err
	}
	stored, _, err := in.create(ctx, k)
	pods, isBuiltIn := k.(*builtIn)
	if err != nil || !isBuiltIn || it.gvk.Kind != "Pod" {
		return stored, err
	}
	object, err := pods.decode(stored)
	pod, _ := object.(*core.Pod)
	if err != nil {
		return nil, err
	}
	if pod.Spec.ServiceAccountName == "" {
		pod.Spec.ServiceAccountName = "default"
	}
	for _, manifest := range it.ranges {
		if bounds := defaultedRange(model.Map(manifest)); bounds != nil {
			if err := limitranger.PodMutateLimitFunc(bounds, pod); err != nil {
				return nil, err
			}
		}
	}
	return pods.encode(pod)
}

// defaultedRange gives nil for a LimitRange that does not decode, which is reported as an object.
func defaultedRange(manifest map[string]any) *corev1.LimitRange {
	bounds, err := decode[corev1.LimitRange](inspect(shapeOf(scheme().AllKnownTypes()[corev1.SchemeGroupVersion.WithKind("LimitRange")]), sent{manifest: manifest}).clean)
	if err != nil {
		return nil
	}
	scheme().Default(bounds)
	return bounds
}
