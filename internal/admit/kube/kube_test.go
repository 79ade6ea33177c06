package kube

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"
)

func TestTableAgreesWithKubernetesLifecycles(t *testing.T) {
	// These are bodies of subresources and of other endpoints, which nobody applies.
	notResources := []string{"Scale", "DeploymentRollback", "TokenRequest", "JobTemplate", "RangeAllocation", "SerializedReference", "PodStatusResult"}
	compared := 0
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		object := reflect.New(goType).Interface()
		introduced, hasLifecycle := object.(interface{ APILifecycleIntroduced() (int, int) })
		_, hasMetadata := goType.FieldByName("ObjectMeta")
		if !hasLifecycle || !hasMetadata || slices.Contains(notResources, gvk.Kind) || gvk.Group == "policy" && gvk.Kind == "Eviction" {
			continue
		}
		want := api{last: noEnd}
		_, want.first = introduced.APILifecycleIntroduced()
		if removed, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
			_, minor := removed.APILifecycleRemoved()
			want.last = minor - 1
		}
		if !slices.ContainsFunc(table()[groupKind{gvk.Group, gvk.Kind}], func(row api) bool {
			return row.apiVersion == gvk.GroupVersion().String() && row.first == want.first && row.last == want.last
		}) {
			t.Errorf("apis.tsv lacks %s from 1.%d to 1.%d", gvk, want.first, want.last)
		}
		compared++
	}
	if compared < 100 {
		t.Errorf("compared only %d kinds", compared)
	}
}

func TestLookup(t *testing.T) {
	tests := []struct {
		apiVersion, kind string
		minor            int
		want             Status
	}{
		{"v1", "Pod", 30, Status{BuiltIn: true, Served: true}},
		{"policy/v1beta1", "PodDisruptionBudget", 24, Status{BuiltIn: true, Served: true}},
		{"policy/v1beta1", "PodDisruptionBudget", 25, Status{BuiltIn: true, RemovedIn: 25, Replacement: "policy/v1"}},
		{"policy/v1beta1", "PodSecurityPolicy", 25, Status{BuiltIn: true, RemovedIn: 25}},
		{"extensions/v1beta1", "Ingress", 22, Status{BuiltIn: true, RemovedIn: 22, Replacement: "networking.k8s.io/v1"}},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", 26, Status{BuiltIn: true, RemovedIn: 26, Replacement: "autoscaling/v2"}},
		{"batch/v1", "CronJob", 20, Status{BuiltIn: true, IntroducedIn: 21, Replacement: "batch/v1beta1"}},
		{"resource.k8s.io/v1beta1", "DeviceClass", 33, Status{BuiltIn: true, Optional: true}},
		{"apps/v2", "Deployment", 33, Status{BuiltIn: true, Replacement: "apps/v1"}},
		{"keda.sh/v1alpha1", "ScaledObject", 33, Status{}},
	}
	for _, test := range tests {
		if got := Lookup(test.apiVersion, test.kind, test.minor); got != test.want {
			t.Errorf("%s %s in 1.%d: got %+v, want %+v", test.apiVersion, test.kind, test.minor, got, test.want)
		}
	}
}

func TestAPIsAreThoseOfADefaultServer(t *testing.T) {
	// From `kubectl api-versions` against kube-apiserver 1.34.
	want := strings.Fields(`admissionregistration.k8s.io/v1 apiextensions.k8s.io/v1 apiregistration.k8s.io/v1 apps/v1
		authentication.k8s.io/v1 authorization.k8s.io/v1 autoscaling/v1 autoscaling/v2 batch/v1 certificates.k8s.io/v1
		coordination.k8s.io/v1 discovery.k8s.io/v1 events.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1 networking.k8s.io/v1
		node.k8s.io/v1 policy/v1 rbac.authorization.k8s.io/v1 resource.k8s.io/v1 scheduling.k8s.io/v1 storage.k8s.io/v1 v1`)
	all := APIs(34)
	got := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name != strings.ToLower(name) })
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !slices.Contains(all, "v1/Pod") || !slices.Contains(all, "apps/v1/Deployment") {
		t.Errorf("kinds are missing from %v", all)
	}
}

func TestScope(t *testing.T) {
	for key, want := range map[groupKind][2]bool{
		{"", "Namespace"}: {true, true},
		{"", "Secret"}:    {false, true},
		{"apiextensions.k8s.io", "CustomResourceDefinition"}: {true, true},
		{"example.com", "Namespace"}:                         {false, false},
	} {
		if clusterScoped, known := Scope(key.group, key.kind); [2]bool{clusterScoped, known} != want {
			t.Errorf("%v: got %v, %v, want %v", key, clusterScoped, known, want)
		}
	}
}
