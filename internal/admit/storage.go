package admit

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
)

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
		free := map[bool]string{false: "192.0.2.1", true: "2001:db8::1"}[len(spec.IPFamilies) > 0 && spec.IPFamilies[0] == core.IPv6Protocol]
		if spec.ClusterIP = cmp.Or(was.ClusterIP, free); was.ClusterIP == "" && len(spec.ClusterIPs) > 0 {
			spec.ClusterIP = spec.ClusterIPs[0]
		}
	}
	if spec.ClusterIP != "" && (len(spec.ClusterIPs) == 0 || spec.ClusterIP != was.ClusterIP && slices.Equal(spec.ClusterIPs, was.ClusterIPs)) {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if service.NeedsHealthCheck(svc) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, was.HealthCheckNodePort, lastNodePort)
	}
	for i, port := range spec.Ports {
		if spec.Type != core.ServiceTypeClusterIP && port.NodePort != 0 && (port.NodePort < firstNodePort || port.NodePort > lastNodePort) {
			at := field.NewPath("spec", "ports").Index(i).Child("nodePort")
			errs = append(errs, field.Invalid(at, port.NodePort, "node ports lie between 30000 and 32767").WithOrigin(nodePortOrigin))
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
		apiextensions.SetCRDCondition(o, apiextensions.CustomResourceDefinitionCondition{Type: apiextensions.Established, Status: apiextensions.ConditionTrue})
	}
}

// adminNamespaces lets a claim ask for admin access to devices in any namespace.
type adminNamespaces struct{ typedcorev1.NamespaceInterface }

func (adminNamespaces) Get(context.Context, string, metav1.GetOptions) (*corev1.Namespace, error) {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{resourcev1.DRAAdminNamespaceLabelKey: "true"}}}, nil
}
