package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestSnapshot(t *testing.T) {
	answers := map[string]string{
		"/version":      `{"gitVersion": "v1.34.3"}`,
		"/api":          `{"kind": "APIVersions", "versions": []}`,
		"/apis":         `{"kind": "APIGroupList", "groups": [{"name": "apps", "versions": [{"groupVersion": "apps/v1", "version": "v1"}]}]}`,
		"/apis/apps/v1": `{"groupVersion": "apps/v1", "resources": [{"name": "deployments", "kind": "Deployment"}]}`,

		"/apis/apps/v1/namespaces/team/deployments": `{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": []}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if answers[r.URL.Path] == "" {
			w.WriteHeader(http.StatusForbidden)
		}
		if _, err := io.WriteString(w, answers[r.URL.Path]); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	w := newWorkspace(t, "ci")
	w.write("kubeconfig", fmt.Sprintf("{current-context: c, clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}]}", server.URL))
	const snapshot = "KUBECONFIG=kubeconfig GITLINT_FLUX_OFFLINE=false snapshot "

	w.run(snapshot+"-n team").exits(ExitClean, "kubeVersion: 1.34.3", "warning: CustomResourceDefinitions could not be listed")
	w.run(snapshot + "-n team --output live.yaml").exits(ExitClean).lacks("kubeVersion")
	w.run(snapshot+"--output live.yaml").exits(ExitTrouble, "may list no kind")
	if !strings.Contains(w.read("live.yaml"), "namespace: team") {
		t.Errorf("a failed run changed the file:\n%s", w.read("live.yaml"))
	}
	w.run(snapshot+"--offline").exits(ExitTrouble, "--offline forbids")
	w.run(snapshot+"live.yaml").exits(ExitTrouble, "--output")
	w.run(snapshot+"--cluster prod").exits(ExitTrouble, "--context")
}
