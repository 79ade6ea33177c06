package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestANoteMasksARegistryFromASecret(t *testing.T) {
	t.Parallel()
	for name, secret := range map[string]string{
		"the host alone":   "stringData: {REGISTRY: vault7.corp.test}",
		"a host and path":  "stringData: {REGISTRY: vault7.corp.test/team}",
		"the same in data": "data: {REGISTRY: dmF1bHQ3LmNvcnAudGVzdC90ZWFt}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantMaskedRegistry(t, secret)
		})
	}
}

func wantMaskedRegistry(t *testing.T, secret string) {
	t.Helper()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	defer registry.Close()
	w := newWorkspace(t, "clean")
	w.write(".gitlint.yaml", "version: 1\nmirrors: {'oci://vault7.corp.test': '"+registry.URL+"'}\n")
	w.write("clusters/prod/apps.yaml", strings.Replace(w.read("clusters/prod/apps.yaml"), "./apps\n", `./pods
  postBuild: {substituteFrom: [{kind: Secret, name: hosts}]}
`, 1))
	w.write("clusters/prod/hosts.yaml", `apiVersion: v1
kind: Secret
metadata: {name: hosts, namespace: flux-system}
`+secret+"\n")
	w.write("pods/pod.yaml", `apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default}
spec: {containers: [{name: web, image: "${REGISTRY}/web:1"}]}
`)
	for range 2 { // The second answer comes from the cache.
		w.run("GITLINT_FLUX_OFFLINE=false --check-images").exits(ExitClean, "images from *** were not checked").lacks("vault7")
	}
}
