package admit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/capabilities"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
)

// builtIn is a kind of Kubernetes itself.
type builtIn struct {
	gvk      schema.GroupVersionKind
	scheme   *runtime.Scheme
	strategy rest.RESTCreateUpdateStrategy
	fields   *fieldSchema
	// converter tells a server-side apply how lists merge.
	converter func() (managedfields.TypeConverter, error)
}

// newBuiltIn gives errNoSchema for a kind or version that this Kubernetes' code no longer has.
func newBuiltIn(gvk schema.GroupVersionKind, converter func() (managedfields.TypeConverter, error)) (*builtIn, error) {
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
	k := &builtIn{gvk: gvk, scheme: scheme(), strategy: strategies()[gvk.Group+"/"+gvk.Kind], converter: converter}
	if !k.scheme.Recognizes(gvk) {
		k.scheme = extensions()
	}
	if k.strategy == nil || !k.scheme.Recognizes(gvk) {
		return nil, errNoSchema
	}
	k.fields = schemaOf(k.scheme.AllKnownTypes()[gvk])
	return k, nil
}

func (k *builtIn) schema() *fieldSchema { return k.fields }

func (k *builtIn) hub() schema.GroupVersion {
	return schema.GroupVersion{Group: k.gvk.Group, Version: runtime.APIVersionInternal}
}

// decode gives the server's internal form of an object, with its defaults.
func (k *builtIn) decode(fields map[string]any) (runtime.Object, error) {
	typed, err := k.scheme.New(k.gvk)
	if err != nil {
		return nil, err
	}
	if err := fill(typed, fields); err != nil {
		return nil, undecodable{err}
	}
	k.scheme.Default(typed)
	return k.scheme.UnsafeConvertToVersion(typed, k.hub())
}

// fill decodes a manifest into a new value of its Go type. The server's own decoder, which is slower, has the last
// word on what is not plain: a misfit, or bytes in base64.
func fill(typed any, fields map[string]any) error {
	if len(decode.Into(fields, typed)) == 0 {
		return nil
	}
	reflect.ValueOf(typed).Elem().SetZero()
	return throughJSON(fields, typed)
}

// undecodable is a misfit inside a value that has a decoder of its own, such as a CRD's `items`.
type undecodable struct{ error }

// unlessUndecodable is for the steps beside the validation of a new object, which reports such a misfit.
func unlessUndecodable(err error) error {
	if _, is := errors.AsType[undecodable](err); is {
		return nil
	}
	return err
}

func (k *builtIn) encode(object runtime.Object) (map[string]any, error) {
	typed, err := k.scheme.UnsafeConvertToVersion(object, k.gvk.GroupVersion())
	if err != nil {
		return nil, err
	}
	return fieldsOf(typed)
}

// withRequest puts an object into the namespace that the server would, and describes the request.
func withRequest(
	ctx context.Context, gvk schema.GroupVersionKind, namespaced bool, object runtime.Object,
) (context.Context, error) {
	metadata, err := meta.Accessor(object)
	if err != nil {
		return nil, err
	}
	switch {
	case !namespaced:
		metadata.SetNamespace("")
	case metadata.GetNamespace() == "": // The render says so where it is a fault.
		metadata.SetNamespace("default")
	}
	if metadata.GetResourceVersion() == "" {
		rest.WipeObjectMetaSystemFields(metadata)
	}
	metadata.SetUID("00000000-0000-0000-0000-000000000000")
	ctx = apirequest.WithNamespace(logr.NewContext(ctx, logr.Discard()), metadata.GetNamespace())
	info := &apirequest.RequestInfo{IsResourceRequest: true, APIGroup: gvk.Group, APIVersion: gvk.Version}
	return apirequest.WithRequestInfo(ctx, info), nil
}

// prepare does to a new object what the plugins and rest.BeforeCreate do before they check it.
func (k *builtIn) prepare(ctx context.Context, s sent, object runtime.Object) (context.Context, field.ErrorList, error) {
	ctx, err := withRequest(ctx, k.gvk, k.strategy.NamespaceScoped(), object)
	if err != nil {
		return nil, nil, err
	}
	errs, err := s.Defaults.fill(ctx, object)
	errs = append(errs, allocate(object, nil)...)
	k.strategy.PrepareForCreate(ctx, object)
	return ctx, errs, err
}

// store prepares and checks a new object, short of working out warnings.
func (k *builtIn) store(ctx context.Context, s sent, object runtime.Object) (field.ErrorList, error) {
	ctx, errs, err := k.prepare(ctx, s, object)
	if err != nil {
		return nil, err
	}
	return append(errs, rest.ValidateCreate(ctx, object, k.strategy)...), nil
}

// typed is the stored object in the Go type of its version.
func (k *builtIn) typed(ctx context.Context, s sent, fields map[string]any) (runtime.Object, error) {
	object, err := k.decode(fields)
	if err != nil {
		return nil, err
	}
	if _, _, err := k.prepare(ctx, s, object); err != nil {
		return nil, err
	}
	return k.scheme.UnsafeConvertToVersion(object, k.gvk.GroupVersion())
}

func (k *builtIn) stored(ctx context.Context, s sent, fields map[string]any) (map[string]any, error) {
	if k.scheme != scheme() { // Encoding a CRD costs as much as checking it.
		return fields, nil
	}
	object, err := k.typed(ctx, s, fields)
	if err != nil {
		return nil, err
	}
	return fieldsOf(object)
}

func (k *builtIn) create(ctx context.Context, s sent, fields map[string]any) ([]model.Problem, error) {
	object, err := k.decode(fields)
	if err != nil {
		return nil, err
	}
	errs, err := k.store(ctx, s, object)
	if err != nil {
		return nil, err
	}
	problems := s.problemsOf(errs)
	isSet := func(key string) bool { return fields[key] != nil }
	isExtension := k.scheme != scheme() // No field of a CRD is behind a feature gate.
	if isExtension || !slices.ContainsFunc(mayBeGated, isSet) {
		return problems, nil
	}
	stored, err := k.encode(object)
	return append(problems, k.gated(s, fields, stored)...), err
}

// mayBeGated are the fields below which a feature gate can matter.
var mayBeGated = []string{"spec", "webhooks"}

// gated finds the fields that the server drops because a feature gate is off.
func (k *builtIn) gated(s sent, fields, stored map[string]any) (problems []model.Problem) {
	// Defaulting also clears some fields that do not apply, such as the affinity's timeout without an affinity.
	defaulted := sync.OnceValues(func() (map[string]any, error) {
		object, err := k.decode(fields)
		if err != nil {
			return nil, err
		}
		return k.encode(object)
	})
	for _, key := range mayBeGated {
		for _, path := range dropped(fields[key], stored[key], model.PathOf(key)) {
			if value, _ := path.Get(s.Manifest); isEmpty(value) {
				continue
			}
			all, err := defaulted()
			if _, wasKept := path.Get(all); wasKept || err != nil {
				problems = append(problems, model.Problem{
					Path: path, Kind: model.GatedField, Dropped: true,
					Detail: "this Kubernetes does not keep it, unless a feature gate is turned on",
				})
			}
		}
	}
	return problems
}

// dropped lists the topmost fields with a value that the stored object lacks.
func dropped(written, stored any, path model.Path) []model.Path {
	if stored == nil {
		if isZero(written) {
			return nil
		}
		return []model.Path{slices.Clone(path)}
	}
	var paths []model.Path
	for key, value := range model.Map(written) {
		paths = append(paths, dropped(value, model.Map(stored)[key], append(path, key))...)
	}
	if items := model.List(stored); len(items) == len(model.List(written)) {
		for i, item := range model.List(written) {
			paths = append(paths, dropped(item, items[i], append(path, i))...)
		}
	}
	return paths
}

func fieldsOf(object runtime.Object) (fields map[string]any, err error) {
	err = throughJSON(object, &fields)
	return fields, err
}

// throughJSON converts as the API server's decoder does: unlike in engine.Convert, the case of keys counts and whole
// numbers stay whole. Kubernetes' converter for unstructured objects is slow to learn a type.
func throughJSON(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, into)
}

// The default of kube-apiserver's --service-node-port-range.
const (
	firstNodePort, lastNodePort = 30000, 32767
	nodePortOrigin              = "nodePortRange"
)

// allocate stands in for a Service's storage, which hands out addresses and ports before the checks.
func allocate(object, live runtime.Object) (errs field.ErrorList) {
	svc, isService := object.(*core.Service)
	if !isService {
		return nil
	}
	spec, was := &svc.Spec, core.ServiceSpec{}
	if old, updates := live.(*core.Service); updates {
		was = old.Spec
	}
	if spec.Type != core.ServiceTypeExternalName && spec.ClusterIP == "" {
		// These addresses are reserved for examples, so no manifest has them.
		free := "192.0.2.1"
		if len(spec.IPFamilies) > 0 && spec.IPFamilies[0] == core.IPv6Protocol {
			free = "2001:db8::1"
		}
		if spec.ClusterIP = cmp.Or(was.ClusterIP, free); was.ClusterIP == "" && len(spec.ClusterIPs) > 0 {
			spec.ClusterIP = spec.ClusterIPs[0]
		}
	}
	changesAlone := spec.ClusterIP != was.ClusterIP && slices.Equal(spec.ClusterIPs, was.ClusterIPs)
	if spec.ClusterIP != "" && (len(spec.ClusterIPs) == 0 || changesAlone) {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if service.NeedsHealthCheck(svc) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, was.HealthCheckNodePort, lastNodePort)
	}
	for i, port := range spec.Ports {
		isOutside := port.NodePort < firstNodePort || port.NodePort > lastNodePort
		if spec.Type != core.ServiceTypeClusterIP && port.NodePort != 0 && isOutside {
			at := field.NewPath("spec", "ports").Index(i).Child("nodePort")
			err := field.Invalid(at, port.NodePort, "node ports lie between 30000 and 32767")
			errs = append(errs, err.WithOrigin(nodePortOrigin))
		}
	}
	return errs
}

// runControllers brings a stored object into the state in which a running cluster has it, where
// that decides which updates pass.
func runControllers(object runtime.Object) {
	switch o := object.(type) {
	case *core.PersistentVolumeClaim:
		o.Status.Phase, o.Status.Capacity = core.ClaimBound, o.Spec.Resources.Requests.DeepCopy()
		if o.Spec.StorageClassName == nil && o.Annotations[core.BetaStorageClassAnnotation] == "" {
			o.Spec.StorageClassName = new("the-default-class")
		}
	case *apiextensions.CustomResourceDefinition:
		apiextensions.SetCRDCondition(o, apiextensions.CustomResourceDefinitionCondition{
			Type: apiextensions.Established, Status: apiextensions.ConditionTrue,
		})
	}
}

// adminNamespaces lets a claim ask for admin access to devices in any namespace.
type adminNamespaces struct{ typedcorev1.NamespaceInterface }

func (adminNamespaces) Get(context.Context, string, metav1.GetOptions) (*corev1.Namespace, error) {
	labels := map[string]string{resourcev1.DRAAdminNamespaceLabelKey: "true"}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: labels}}, nil
}
