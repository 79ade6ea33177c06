package acceptance

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// Neither the damaged bytes nor the failure that they caused may outlive the run that got them.
func TestDamagedDownloadIsForgotten(t *testing.T) {
	t.Parallel()
	for _, part := range []string{"/packages/", "/blobs/", "/files/"} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, loadCase(t, filepath.Join("testdata", "sources", "one-of-each-kind.txtar")), t.TempDir())
			tr.server.Put("/files/v1.0.0/map.yaml", []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: file, namespace: team}}"))
			sourcetest.Write(t, tr.repo, tr.withAddress(map[string]string{"apps/kustomization.yaml": "resources: [sources.yaml, http://@SERVER@/files/v1.0.0/map.yaml]\n"}))
			tr.server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.Contains(r.URL.Path, part) {
					return false
				}
				_, _ = w.Write([]byte("\x1f\x8b\x08"))
				return true
			})
			if got := tr.run(tr.lint()); got.exit != 1 {
				t.Fatalf("the damaged run gives %+v", got)
			}
			tr.server.Intercept(nil)
			if got := tr.run(tr.lint()); got.exit != 0 {
				t.Errorf("the next run gives %+v", got)
			}
		})
	}
}
