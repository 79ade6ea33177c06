package admit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/helper"
	"k8s.io/kubernetes/pkg/apis/networking"
	systemclasses "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// defaults holds the manifests that the server's default plugins read for one object. Each may be nil.
type defaults struct {
	// Ranges has the spec of each LimitRange of the namespace, by name.
	Ranges                               []any
	Account, PriorityClass, RuntimeClass map[string]any
	// Class is the default class for a claim or an Ingress.
	Class map[string]any
	// Unknown names the fields that the plugins fill from something that Git does not hold.
	Unknown []string
	// unreadable is true where a placeholder hides a part of the Ranges. fillsDevices is true where
	// they name a resource whose request must equal its limit.
	unreadable, fillsDevices bool
}

// defaultsLink gives each pod, claim and Ingress what the default plugins read. They run when a later link
// asks for the stored object.
func (c *check) defaultsLink() link {
	byNamespace := map[string]defaults{}
	byName := func(a, b *model.Object) int { return cmp.Compare(a.Name, b.Name) }
	for _, object := range slices.SortedStableFunc(slices.Values(c.OfKind("", "LimitRange")), byName) {
		if c.IsRepeat(object) {
			continue
		}
		spec, d := object.Manifest["spec"], byNamespace[object.Namespace]
		_, unreadable := decode.As[corev1.LimitRangeSpec](spec)
		d.Ranges, d.unreadable = append(d.Ranges, spec), d.unreadable || len(unreadable) > 0
		d.fillsDevices = d.fillsDevices || model.Mentions(spec, "/", corev1.ResourceHugePagesPrefix)
		byNamespace[object.Namespace] = d
	}
	priorityClass := c.DefaultPriorityClass()
	storageClass := c.defaultClass("storage.k8s.io", "StorageClass")
	ingressClass := c.defaultClass(networkingv1.GroupName, "IngressClass")
	return func(_ context.Context, r *request) error {
		switch spec := r.Manifest["spec"]; r.GVK {
		case podKind:
			r.Defaults = new(byNamespace[r.Namespace])
			c.addPodDefaults(r, priorityClass)
		case claimKind:
			r.Defaults = classDefaults(storageClass, spec, "storageClassName")
		case ingressKind:
			r.Defaults = classDefaults(ingressClass, spec, "ingressClassName")
		}
		return nil
	}
}

// defaultClass is nil unless one class is marked as the default. Of several, the server takes the newest.
func (c *check) defaultClass(group, kind string) (found map[string]any) {
	for _, class := range c.OfKind(group, kind) {
		isDefault := func(domain string) bool {
			return model.Text(class.Manifest, "metadata", "annotations", domain+".kubernetes.io/is-default-class") == "true"
		}
		if c.IsRepeat(class) || !isDefault(strings.ToLower(kind)) && !isDefault("storageclass.beta") {
			continue
		}
		if found != nil {
			return nil
		}
		found = class.Manifest
	}
	return found
}

// classDefaults takes into account that many clusters bring a default class along.
func classDefaults(class map[string]any, spec any, key string) *defaults {
	if class == nil && model.Field(spec, key) == nil {
		return &defaults{Unknown: []string{key}}
	}
	return &defaults{Class: class}
}

func (c *check) addPodDefaults(r *request, priorityClass string) {
	d, spec := r.Defaults, r.Manifest["spec"]
	// find gives nil for what Git lacks or hides, and notes the fields that rest on it.
	find := func(id cluster.ID, fields ...string) map[string]any {
		if object := c.Get(id); object != nil && !r.Pending.In(model.Without(object.Manifest, "metadata")) {
			return object.Manifest
		}
		if id.Name != "" && id.Name != serviceaccount.DefaultServiceAccountName && !strings.HasPrefix(id.Name, "system-") {
			d.Unknown = append(d.Unknown, fields...)
		}
		return nil
	}
	account := cmp.Or(model.Text(spec, "serviceAccountName"), model.Text(spec, "serviceAccount"), serviceaccount.DefaultServiceAccountName)
	priorityClass = cmp.Or(model.Text(spec, "priorityClassName"), priorityClass)
	d.Account = find(cluster.ID{Kind: "ServiceAccount", Namespace: r.Namespace, Name: account}, "imagePullSecrets")
	d.PriorityClass = find(cluster.ID{Group: schedulingv1.GroupName, Kind: "PriorityClass", Name: priorityClass},
		"priority", "preemptionPolicy")
	d.RuntimeClass = find(cluster.ID{Group: nodev1.GroupName, Kind: "RuntimeClass", Name: model.Text(spec, "runtimeClassName")},
		"overhead", "nodeSelector", "tolerations")
}

// content stands for the defaults in the key of a verdict.
func (d *defaults) content() any {
	if d == nil {
		return nil
	}
	return []any{d.Ranges, d.Account, d.PriorityClass, d.RuntimeClass, d.Class, strings.Join(d.Unknown, " ")}
}

// mayRefuse reports whether a plugin could refuse a pod, short of running them.
func (d *defaults) mayRefuse(spec any) bool {
	return d.RuntimeClass != nil || model.Field(spec, "priority") != nil || model.Field(spec, "preemptionPolicy") != nil ||
		model.Field(d.Account, "metadata", "annotations", serviceaccount.EnforceMountableSecretsAnnotation) != nil
}

// pluginOrigin marks a default plugin's refusal.
const pluginOrigin = "plugin"

// fill runs the plugins on an object in its internal form, and returns their refusals.
func (d *defaults) fill(ctx context.Context, object runtime.Object) (field.ErrorList, error) {
	if d == nil {
		return nil, nil
	}
	switch o := object.(type) {
	case *core.Pod:
		return d.fillPod(ctx, o)
	case *networking.Ingress:
		return nil, d.fillIngress(ctx, o)
	case *core.PersistentVolumeClaim:
		// The two plugins for claims would link the kubelet's volume code and SELinux, for these two fields.
		if d.Class != nil && !helper.PersistentVolumeClaimHasClass(o) {
			o.Spec.StorageClassName = new(model.Text(d.Class, "metadata", "name"))
		}
		if protection := "kubernetes.io/pvc-protection"; !slices.Contains(o.Finalizers, protection) {
			o.Finalizers = append(o.Finalizers, protection)
		}
	}
	return nil, nil
}

func (d *defaults) fillIngress(ctx context.Context, ingress *networking.Ingress) error {
	if d.Class == nil {
		return nil
	}
	class, _ := decode.As[networkingv1.IngressClass](d.Class)
	store, plugins := informers.NewSharedInformerFactory(nil, 0), admission.NewPlugins()
	defaultingressclass.Register(plugins)
	plugin, err := plugins.InitPlugin(defaultingressclass.PluginName, nil, readsFrom{store})
	mutator, _ := plugin.(admission.MutationInterface)
	if err := errors.Join(err, store.Networking().V1().IngressClasses().Informer().GetStore().Add(&class)); err != nil {
		return err
	}
	t := target{GVK: ingressKind, Resource: networkingv1.SchemeGroupVersion.WithResource("ingresses"), Operation: admission.Create}
	return mutator.Admit(ctx, t.Attributes(ingress, nil), nil)
}

// readsFrom hands plugins their store, which is never started. They get no client, since the store has all they ask for.
type readsFrom struct {
	store informers.SharedInformerFactory
}

func (r readsFrom) Initialize(plugin admission.Interface) {
	if reader, reads := plugin.(initializer.WantsExternalKubeInformerFactory); reads {
		reader.SetExternalKubeInformerFactory(r.store)
	}
	if gated, isGated := plugin.(initializer.WantsFeatures); isGated {
		gated.InspectFeatureGates(feature.DefaultFeatureGate)
	}
}

func (d *defaults) fillPod(ctx context.Context, p *core.Pod) (refusals field.ErrorList, err error) {
	for _, spec := range d.Ranges {
		bounds := &corev1.LimitRange{}
		bounds.Spec, _ = decode.As[corev1.LimitRangeSpec](spec)
		scheme().Default(bounds)
		if err := limitranger.PodMutateLimitFunc(bounds, p); err != nil {
			return nil, err
		}
	}
	store, err := d.storeFor(p)
	if err != nil {
		return nil, err
	}
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	t := target{GVK: podKind, Resource: pods, Namespace: p.Namespace, Name: p.Name, Operation: admission.Create}
	volumes := len(p.Spec.Volumes)
	for _, step := range []struct {
		plugin admission.MutationInterface
		field  string
	}{
		{serviceaccount.NewServiceAccount(), "serviceAccountName"},
		{priority.NewPlugin(), "priority"},
		{defaulttolerationseconds.NewDefaultTolerationSeconds(), "tolerations"},
		{runtimeclass.NewRuntimeClass(), "runtimeClassName"},
	} {
		readsFrom{store}.Initialize(step.plugin)
		if refusal := step.plugin.Admit(ctx, t.Attributes(p, nil), nil); refusal != nil {
			_, reason, _ := strings.Cut(refusal.Error(), "is forbidden: ")
			if strings.Contains(reason, "PreemptionPolicy") {
				step.field = "preemptionPolicy"
			}
			refusals = append(refusals, field.Forbidden(field.NewPath("spec", step.field), reason).WithOrigin(pluginOrigin))
		}
	}
	if len(p.Spec.Volumes) > volumes {
		renameVolume(p, &p.Spec.Volumes[volumes], serviceaccount.ServiceAccountVolumeName+"-x7k2p")
	}
	return refusals, nil
}

// storeFor holds what a pod names. For what Git lacks it has a stand-in that fits the pod, since whether
// an object exists is reference-unresolved's question.
func (d *defaults) storeFor(p *core.Pod) (informers.SharedInformerFactory, error) {
	store := informers.NewSharedInformerFactory(nil, 0)
	account, _ := decode.As[corev1.ServiceAccount](d.Account)
	account.Namespace, account.Name = p.Namespace, cmp.Or(p.Spec.ServiceAccountName, serviceaccount.DefaultServiceAccountName)
	errs := []error{store.Core().V1().ServiceAccounts().Informer().GetStore().Add(&account)}

	class, _ := decode.As[schedulingv1.PriorityClass](d.PriorityClass)
	class.Name = cmp.Or(p.Spec.PriorityClassName, class.Name)
	if d.PriorityClass == nil {
		class.Value = *cmp.Or(p.Spec.Priority, new(int32))
		class.PreemptionPolicy = (*corev1.PreemptionPolicy)(p.Spec.PreemptionPolicy)
	}
	for _, system := range systemclasses.SystemPriorityClasses() {
		if system.Name == class.Name {
			class = *system
		}
	}
	class.Namespace = ""
	scheme().Default(&class)
	errs = append(errs, store.Scheduling().V1().PriorityClasses().Informer().GetStore().Add(&class))

	if p.Spec.RuntimeClassName != nil {
		sandbox, _ := decode.As[nodev1.RuntimeClass](d.RuntimeClass)
		sandbox.Namespace, sandbox.Name = "", *p.Spec.RuntimeClassName
		errs = append(errs, store.Node().V1().RuntimeClasses().Informer().GetStore().Add(&sandbox))
	}
	return store, errors.Join(errs...)
}

// renameVolume replaces the random name of the token's volume, so that each run sees the same pod.
func renameVolume(p *core.Pod, volume *core.Volume, name string) {
	for container := range pod.ContainerIter(&p.Spec, pod.AllContainers) {
		for i, mount := range container.VolumeMounts {
			if mount.Name == volume.Name {
				container.VolumeMounts[i].Name = name
			}
		}
	}
	volume.Name = name
}
