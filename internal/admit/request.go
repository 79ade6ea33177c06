package admit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

var (
	podKind     = corev1.SchemeGroupVersion.WithKind("Pod")
	claimKind   = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	ingressKind = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	serviceKind = corev1.SchemeGroupVersion.WithKind("Service")
)

// request is one call to the API server: for a rendered object, or for a pod or claim that a
// controller makes from one of its templates.
type request struct {
	target
	sent
	// object is the rendered one, which findings name. All its requests share answers.
	object  *model.Object
	answers *model.Answers
	// parent is the request for the object itself, and at leads to the template. Both are nil in that request.
	parent *request
	at     model.Path
	// old is the base's object, where this one updates it.
	old    *model.Object
	method model.ApplyMethod
	// unsent is true where the server never validates the object: Flux leaves it alone, or its API is gone.
	unsent, mutated bool
	// source has the schema by which the object was validated.
	source source
	// tolerated are the policies' rules that admit the update, because the object broke them before.
	tolerated []string
	// skipped are the mutators that match it, and that gitlint could not run on it.
	skipped []mutator
	// question is emptied when the object or the operation changes.
	question question
}

// The engines' names for the parts of a request.
type (
	target  = engine.Target
	account = engine.Account
)

// sent is an object on its way to the server.
type sent struct {
	Manifest map[string]any
	// ByFlux is false for a chart's object, which nothing normalises.
	ByFlux bool
	// Pending says what may still be replaced in its texts.
	Pending model.Pending
	// Defaults is what the server's plugins fill the object from. It is nil for a kind that none fills.
	Defaults *defaults

	builtIn bool
	// normalised is true where Flux passes the object through its Go type.
	normalised bool
}

func (c *check) requestFor(object *model.Object, answers *model.Answers) *request {
	gvk := schema.FromAPIVersionAndKind(object.APIVersion, object.Kind)
	r := &request{object: object, answers: answers, method: c.methodOf(object.Owner)}
	r.GVK, r.Resource, r.Namespace, r.Name = gvk, c.resourceOf(gvk), object.Namespace, object.Name
	r.Operation, r.User = admission.Create, c.callerOf(object.Owner)
	if clusterScoped, _ := c.Scope(gvk.GroupKind()); clusterScoped {
		r.Namespace = ""
	}
	r.Manifest, r.ByFlux = object.Manifest, r.method == model.ByFlux
	r.Pending.Variables = c.VariablesPending() || c.refused[object] != nil
	r.unsent = c.IsExternal(object) || object.Owner != nil && cluster.WritesWhenResumed(object) == cluster.WritesNever
	if c.isCompared(object) && cluster.InInventory(object) {
		if old := c.change.Before(object); old != nil && old.Name == object.Name && cluster.InInventory(old) {
			r.old, r.Operation = old, admission.Update
		}
	}
	return r
}

// isCompared reports whether an object's version in the base counts, if there is one.
func (c *check) isCompared(object *model.Object) bool {
	return c.change != nil && (c.IsNew == nil || !c.IsNew(object))
}

// resourceOf takes a custom resource's plural from its CRD, and otherwise follows English.
func (c *check) resourceOf(gvk schema.GroupVersionKind) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	if crds := c.Definitions(gvk.GroupKind()); len(crds) > 0 {
		resource.Resource = cmp.Or(model.Text(crds[0].Manifest, "spec", "names", "plural"), resource.Resource)
	} else if stem, endsInY := strings.CutSuffix(gvk.Kind, "y"); endsInY && strings.TrimRight(stem, "aeou") != stem {
		resource.Resource = strings.ToLower(gvk.Kind) + "s"
	}
	return resource
}

// podMakers has the kind that owns a workload's pods, and the account of that kind's controller.
var podMakers = map[string]struct{ kind, account string }{
	"CronJob":               {"Job", "job-controller"},
	"DaemonSet":             {"DaemonSet", "daemon-set-controller"},
	"Deployment":            {"ReplicaSet", "replicaset-controller"},
	"Job":                   {"Job", "job-controller"},
	"ReplicaSet":            {"ReplicaSet", "replicaset-controller"},
	"ReplicationController": {"ReplicationController", "replication-controller"},
	"StatefulSet":           {"StatefulSet", "statefulset-controller"},
}

// made lists the requests that controllers make from the object's templates.
func (r *request) made() []*request {
	var all []*request
	for _, at := range cluster.PodTemplatePaths(r.object.Ref, r.Manifest) {
		if template, _ := at.Get(r.Manifest); len(at) > 0 && model.Map(template, "spec") != nil {
			all = append(all, r.fromTemplate(podKind, at))
		}
	}
	if r.object.Is("apps", "StatefulSet") {
		for i := range model.List(r.Manifest, "spec", "volumeClaimTemplates") {
			all = append(all, r.fromTemplate(claimKind, model.Path{"spec", "volumeClaimTemplates", i}))
		}
	}
	return all
}

func (r *request) fromTemplate(gvk schema.GroupVersionKind, at model.Path) *request {
	made := &request{object: r.object, answers: r.answers, parent: r, at: at, method: r.method, unsent: r.unsent}
	made.skipped = slices.Clip(r.skipped)
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	made.target = target{GVK: gvk, Resource: resource, Namespace: r.Namespace, Name: r.Name + "-x", Operation: admission.Create}
	made.source, made.Pending = builtInSource(gvk), r.Pending

	ownerKind := r.GVK.Kind
	if strings.Contains(r.GVK.Group, ".") {
		made.Pending.Templates = true
	} else {
		maker := podMakers[ownerKind]
		ownerKind, made.User = maker.kind, account{Namespace: "kube-system", Name: maker.account}
	}
	template, _ := at.Get(r.Manifest)
	owner := map[string]any{"apiVersion": r.object.APIVersion, "kind": ownerKind, "name": r.Name, "uid": "0", "controller": true}
	labels := model.Field(template, "metadata", "labels")
	if gvk == podKind && made.User.Known() {
		labels = r.withControllerLabels(model.Map(labels))
	}
	made.Manifest = map[string]any{
		"apiVersion": "v1", "kind": gvk.Kind, "spec": model.Field(template, "spec"),
		"metadata": map[string]any{
			"name": made.Name, "generateName": r.Name + "-", "namespace": r.Namespace, "ownerReferences": []any{owner},
			"labels":      labels,
			"annotations": model.Field(template, "metadata", "annotations"),
		},
	}
	return made
}

// withControllerLabels adds to a template's labels those that its pods get, with stand-ins for hashes.
func (r *request) withControllerLabels(own map[string]any) map[string]any {
	const hash, longestName = "5d4f8c7b96", 50
	name, labels := strings.TrimRight(r.Name[:min(len(r.Name), longestName)], "-."), map[string]any{}
	switch podMakers[r.GVK.Kind].kind {
	case "Job":
		labels = cluster.JobLabels(name)
	case "DaemonSet":
		labels = map[string]any{"controller-revision-hash": hash, "pod-template-generation": "1"}
	case "StatefulSet":
		labels = map[string]any{
			"controller-revision-hash": name + "-" + hash, "statefulset.kubernetes.io/pod-name": name + "-0",
			"apps.kubernetes.io/pod-index": "0",
		}
	}
	if r.GVK.Kind == "Deployment" {
		labels["pod-template-hash"] = hash
	}
	maps.Copy(labels, own)
	return labels
}

// whole is the object as it is sent, with the schemas that a CRD's manifest leaves out.
func (r *request) whole() (s sent, err error) {
	s = r.sent
	if r.object.SchemaDigest != "" {
		s.Manifest, err = r.object.Whole()
	}
	return s, err
}

// content stands for all that is sent, in the key of a verdict.
func (r *request) content() any {
	manifest := any(r.Manifest)
	if r.parent == nil && !r.mutated {
		manifest = contentOf(r.object)
	}
	return []any{
		manifest, r.object.SchemaDigest, r.ByFlux, r.Pending.Variables, r.Pending.Templates, r.Defaults.content(),
	}
}

// contentOf stands for an object's manifest in the key of a verdict. The object may be nil.
func contentOf(object *model.Object) any {
	switch {
	case object == nil:
		return nil
	case object.RenderDigest == "":
		return object.Manifest
	}
	return []any{object.RenderDigest, model.Field(object.Manifest, "metadata", "namespace")}
}

// kindOf finds the first schema that is of use for a request.
func (c *check) kindOf(ctx context.Context, r *request) (source, kind, error) {
	for tier := range c.sourcesOf(ctx, r) {
		for _, from := range tier {
			if k, err := c.compiled.kind(from); !errors.Is(err, errNoSchema) {
				return from, k, err
			}
		}
	}
	return source{}, nil, errNoSchema
}

// stored is a form of the request's object as the server would store it. It is nil for one that does not
// decode, which validation reports.
func (c *check) stored(ctx context.Context, r *request, form sent) (stored map[string]any, err error) {
	_, k, err := c.kindOf(ctx, r)
	if err == nil {
		err = emulate(c.Head.Kube.Minor, func() (err error) {
			stored, err = storedBy(ctx, k, form)
			return err
		})
	}
	return stored, unlessUndecodable(err)
}

// typed hands a built-in object to use in its Go type, as the server would store it, and with the
// cluster's feature gates set. It passes over one that does not decode, which validation reports.
func (c *check) typed(ctx context.Context, r *request, use func(*builtIn, *inspection, runtime.Object) error) error {
	k, err := c.compiled.builtIn(r.GVK)
	if err != nil {
		return err
	}
	return unlessUndecodable(emulate(c.Head.Kube.Minor, func() error {
		in := inspect(k.fields, r.sent)
		object, err := k.typed(ctx, r.sent, in.clean)
		if err != nil {
			return err
		}
		return use(k, in, object)
	}))
}

// unchecked notes that a passing reason kept a check from the object. Key tells the checks apart.
func (r *request) unchecked(key string, gap model.Verdict) {
	gap.Rule, gap.Severity, gap.Temporary, gap.Key = model.NotRendered, model.Error, true, key
	gap.Subject, gap.At = r.object, model.Place{Object: r.object, Path: model.PathOf("kind")}
	for _, other := range r.answers.Gaps {
		if other.Key == key {
			return
		}
	}
	r.answers.Gaps = append(r.answers.Gaps, gap)
}
