package live

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/model"
)

func deployment(namespace, name string) string {
	return fmt.Sprintf(`{"metadata": {"namespace": %q, "name": %q, "annotations": {"note": "hunter2", "kustomize.toolkit.fluxcd.io/ssa": "Merge"}},
		"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "hunter2", "args": ["hunter2"],
		"env": [{"name": "PASSWORD", "value": "hunter2"}], "resources": {"limits": {"memory": "1Gi"}}}]}}}}`, namespace, name)
}

// serve starts an API server that forbids whatever it has no answer for, and returns a kubeconfig.
func serve(t *testing.T) string {
	t.Helper()
	group := func(name string) string {
		return fmt.Sprintf(`{"name": %q, "versions": [{"groupVersion": "%[1]s/v1", "version": "v1"}]}`, name)
	}
	list := func(next, item string) string {
		return fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "DeploymentList", "metadata": {"continue": %q}, "items": [%s]}`, next, item)
	}
	crds := func(next string) string {
		return fmt.Sprintf(`{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList", "metadata": {"continue": %q}, "items": [{}]}`, next)
	}
	answers := map[string]string{
		"/version":       `{"gitVersion": "v1.34.3-eks-4f2d1"}`,
		"/api":           `{"kind": "APIVersions", "versions": []}`,
		"/apis":          `{"kind": "APIGroupList", "groups": [` + group("apps") + "," + group("batch") + "," + group("metrics.k8s.io") + `]}`,
		"/apis/apps/v1":  `{"groupVersion": "apps/v1", "resources": [{"name": "deployments", "kind": "Deployment"}, {"name": "deployments/scale", "kind": "Scale"}]}`,
		"/apis/batch/v1": `{"groupVersion": "batch/v1", "resources": [{"name": "cronjobs", "kind": "CronJob"}]}`,

		"/apis/apps/v1/deployments?limit=1":                                          list("2", deployment("team", "web")),
		"/apis/apps/v1/deployments?continue=2&limit=1":                               list("", deployment("shop", "api")),
		"/apis/apps/v1/namespaces/team/deployments?limit=1":                          list("", deployment("team", "web")),
		"/apis/apps/v1/namespaces/shop/deployments?limit=1":                          list("", deployment("shop", "api")),
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions?limit=1":            crds("2"),
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions?continue=2&limit=1": crds(""),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		query := r.URL.Query()
		query.Del("timeout")
		answer, found := answers[strings.TrimSuffix(r.URL.Path+"?"+query.Encode(), "?")]
		w.Header().Set("Content-Type", "application/json")
		if !found {
			w.WriteHeader(http.StatusForbidden)
		}
		if _, err := io.WriteString(w, answer); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(file, fmt.Appendf(nil, `
current-context: whole
clusters: [{name: c, cluster: {server: %q}}]
contexts: [{name: whole, context: {cluster: c}}, {name: team, context: {cluster: c, namespace: team}}]
`, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTake(t *testing.T) {
	now := time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)
	snapshot := must(Take(t.Context(), Options{Kubeconfig: serve(t), PageSize: 1, Now: now}))(t)
	workload := func(namespace, name string) model.LiveWorkload {
		return model.LiveWorkload{
			APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: name,
			Annotations: map[string]string{"kustomize.toolkit.fluxcd.io/ssa": "Merge"},
			Containers: []model.LiveContainer{{
				Name: "app", List: "spec.template.spec.containers", Limits: map[string]model.LiveQuantity{"memory": {Value: "1Gi"}},
			}},
		}
	}
	same(t, "snapshot", snapshot, &model.Snapshot{
		TakenAt: now, KubeVersion: "1.34.3-eks-4f2d1", CRDCount: 2,
		APIs:      []string{"apps/v1", "apps/v1/Deployment", "batch/v1", "batch/v1/CronJob", "metrics.k8s.io/v1"},
		Unlisted:  []model.Unlisted{{Group: "batch", Kind: "CronJob", Reason: "forbidden"}, {Group: "metrics.k8s.io", Reason: "v1 does not answer"}},
		Workloads: []model.LiveWorkload{workload("shop", "api"), workload("team", "web")},
	})
	if text := string(must(Format(snapshot))(t)); strings.Contains(text, "hunter2") || strings.Contains(text, "127.0.0.1") {
		t.Errorf("not safe to commit:\n%s", text)
	}
}

func TestTakeChoosesNamespaces(t *testing.T) {
	kubeconfig := serve(t)
	for want, options := range map[string]Options{
		"team/web ":          {Context: "team"},
		"shop/api ":          {Context: "team", Namespace: "shop"},
		"shop/api team/web ": {Context: "team", AllNamespaces: true},
	} {
		options.KubeconfigList, options.PageSize = []string{filepath.Join(t.TempDir(), "absent"), kubeconfig}, 1
		var got strings.Builder
		for _, workload := range must(Take(t.Context(), options))(t).Workloads {
			got.WriteString(workload.Ref().NamespacedName() + " ")
		}
		same(t, "workloads", got.String(), want)
	}
}

func TestTakeFails(t *testing.T) {
	kubeconfig := serve(t)
	for want, options := range map[string]Options{
		"may list no kind": {Kubeconfig: kubeconfig, Namespace: "closed"},
		"nowhere":          {Kubeconfig: kubeconfig, Context: "nowhere"},
		"absent":           {Kubeconfig: filepath.Join(t.TempDir(), "absent")},
	} {
		if _, err := Take(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
