package cluster_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
)

// id reads "Kind.group namespace name", with "-" for no namespace.
func id(text string) cluster.ID {
	words := strings.Fields(text)
	kind := schema.ParseGroupKind(words[0])
	return cluster.ID{Group: kind.Group, Kind: kind.Kind, Namespace: strings.Trim(words[1], "-"), Name: words[2]}
}

func manifest(apiVersion, kind, name, rest string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: " + name + ", namespace: team}, " + rest + "}"
}

func job(script string) string {
	return manifest("batch/v1", "Job", "setup", "spec: {template: {spec: {containers: [{args: ["+script+"]}]}}}")
}

func TestLookup(t *testing.T) {
	const reflected = `{reflector.v1.k8s.emberstack.com/reflection-auto-enabled: "true"}`
	for name, test := range map[string]struct {
		document                 string
		present, absent, unknown []string
	}{
		"Kubernetes' own": {
			present: []string{"ServiceAccount team default", "Namespace - kube-system", "Service default kubernetes"},
			absent:  []string{"Service team kubernetes", "Namespace - team"},
		},
		"the group counts": {
			document: manifest("networking.istio.io/v1", "Gateway", "edge", "spec: {}"),
			present:  []string{"Gateway.networking.istio.io team edge", "Gateway.networking.istio.io * edge"},
			absent:   []string{"Gateway.gateway.networking.k8s.io team edge", "Gateway.networking.istio.io other edge"},
		},
		"a stamped namespace": {
			document: manifest("cert-manager.io/v1", "ClusterIssuer", "own", "spec: {}"),
			present:  []string{"ClusterIssuer.cert-manager.io other own"},
		},
		"a target's name": {
			document: manifest("external-secrets.io/v1", "ExternalSecret", "db", "spec: {target: {name: login}}"),
			present:  []string{"Secret team login"}, absent: []string{"Secret team db", "Secret other login"},
		},
		"a product that is copied": {
			document: manifest("cert-manager.io/v1", "Certificate", "web", "spec: {secretName: tls, secretTemplate: {annotations: "+reflected+"}}"),
			present:  []string{"Secret team tls", "Secret other tls"},
		},
		"each user": {
			document: manifest("postgres-operator.crunchydata.com/v1beta1", "PostgresCluster", "pg", "spec: {users: [{name: a}, {name: b}]}"),
			present:  []string{"Secret team pg-pguser-b", "Service team pg-primary"}, absent: []string{"Secret team pg-pguser-pg"},
		},
		"a pattern": {
			document: manifest("apps/v1", "StatefulSet", "db", "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}"),
			present:  []string{"PersistentVolumeClaim team data-db-0"}, absent: []string{"PersistentVolumeClaim team data"},
		},
		"a condition": {
			document: manifest("networking.k8s.io/v1", "Ingress", "web", "spec: {tls: [{secretName: tls}]}"),
			absent:   []string{"Secret team tls"},
		},
		"a placeholder": {
			document: manifest("v1", "Secret", "tls-gitlint-unknown-domain", "data: {}"),
			unknown:  []string{"Secret team tls-example", "Secret other gitlint-unknown-name"}, absent: []string{"Secret team login"},
		},
		"a Job's flag":   {document: job("create, --secret-name=tls, '--namespace=$(NS)'"), present: []string{"Secret team tls"}},
		"a Job's patch":  {document: job("patch, --secret-name=tls"), absent: []string{"Secret team tls"}},
		"a Job's script": {document: job("'kubectl -n other create secret generic key'"), present: []string{"Secret other key"}, absent: []string{"Secret team key"}},
	} {
		t.Run(name, func(t *testing.T) {
			index := cluster.New(evaltest.Cluster(t, test.document))
			for want, ids := range map[cluster.Presence][]string{cluster.Present: test.present, cluster.Absent: test.absent, cluster.Unknown: test.unknown} {
				for _, text := range ids {
					if got := index.Lookup(id(text)).Presence; got != want {
						t.Errorf("%s is %s, want %s", text, got, want)
					}
				}
			}
		})
	}
}

func TestWhatAnUnrenderedOwnerHides(t *testing.T) {
	all := []string{"Secret team a", "Secret other a", "StorageClass.storage.k8s.io - a"}
	for _, test := range []struct {
		owner  string
		hidden []string
	}{
		{manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x", "spec: {}"), []string{all[0], all[2]}},
		{manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x", "spec: {targetNamespace: other}"), all[1:]},
		{manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x", "spec: {values: {namespaceOverride: other}}"), all},
		{manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x", "spec: {values: {db: {namespaceOverride: other}}}"), all},
		{manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "x", "spec: {}"), all},
		{manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "x", "spec: {targetNamespace: other}"), all[1:]},
		{manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "x", "spec: {targetNamespace: gitlint-unknown-ns}"), all},
	} {
		rendered, object := evaltest.Cluster(t), evaltest.Object(t, test.owner)
		owner := &model.Owner{Ref: object.Ref, Object: object}
		if object.Kind == "HelmRelease" {
			owner.Release = &model.Release{}
		}
		rendered.Owners = append(rendered.Owners, owner)
		index := cluster.New(rendered)
		got := slices.DeleteFunc(slices.Clone(all), func(text string) bool { return index.Lookup(id(text)).Presence != cluster.Unknown })
		if !slices.Equal(got, test.hidden) {
			t.Errorf("%s hides %q, want %q", test.owner, got, test.hidden)
		}
	}
}

func TestEachOwnerReadsItsOwnMarkers(t *testing.T) {
	for _, test := range []struct{ apiVersion, kind, marker, want string }{
		{"fluxcd.controlplane.io/v1", "ResourceSet", "fluxcd.controlplane.io/ssa: Ignore", cluster.WritesNever},
		{"fluxcd.controlplane.io/v1", "ResourceSet", "kustomize.toolkit.fluxcd.io/ssa: Ignore", cluster.WritesAlways},
		{"kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomize.toolkit.fluxcd.io/ssa: ifnotpresent", cluster.WritesOnce},
		{"helm.toolkit.fluxcd.io/v2", "HelmRelease", "helm.toolkit.fluxcd.io/ssa: Ignore", cluster.WritesAlways},
	} {
		holder := evaltest.Object(t, manifest(test.apiVersion, test.kind, "x", "spec: {}"))
		object := evaltest.Object(t, "{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {"+test.marker+"}}}")
		object.Owner = &model.Owner{Ref: holder.Ref, Object: holder}
		if got := cluster.Writes(object); got != test.want {
			t.Errorf("%s with %s writes %s, want %s", test.kind, test.marker, got, test.want)
		}
	}
}
