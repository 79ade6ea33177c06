package live_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gitlint/gitlint/internal/cli"
	"github.com/gitlint/gitlint/internal/model"
)

const entryPoint = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 10m, path: ./clusters/prod, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`

const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, namespace: default, annotations: {%s}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: example.test/web:1
          env: [{name: PASSWORD, value: hunter2}]
          resources: {%s}
`

// TestAgainstAnAPIServer holds each finding against what Flux's own apply then does, and each fix too.
func TestAgainstAnAPIServer(t *testing.T) {
	plane := startControlPlane(t)
	plane.grantDocumentedRole(t)

	const (
		limit, raised        = "limits: {memory: 256Mi}", `"limits": {"memory": "1Gi"}`
		both, bothRaised     = limit + ", requests: {memory: 128Mi}", raised + `, "requests": {"memory": "512Mi"}`
		kept, fails, removed = "1Gi", "the apply fails", "0"
	)
	for name, test := range map[string]struct {
		marker, inGit, manager, edit string
		// findings are their severities, and unfixed is the limit after an apply without the fix.
		findings, unfixed string
	}{
		"raised":                 {inGit: limit, edit: raised, findings: "error", unfixed: "256Mi"},
		"raised-with-request":    {inGit: both, edit: bothRaised, findings: "error warning", unfixed: "256Mi"},
		"request-added":          {inGit: limit, edit: bothRaised, findings: "error", unfixed: fails},
		"request-of-controller":  {inGit: limit, manager: "rightsizer", edit: bothRaised, findings: "error", unfixed: fails},
		"raised-by-controller":   {inGit: limit, manager: "rightsizer", edit: raised, findings: "warning", unfixed: "256Mi"},
		"added":                  {edit: raised, findings: "warning", unfixed: removed},
		"added-by-controller":    {manager: "rightsizer", edit: raised, unfixed: kept},
		"added-to-a-merged-one":  {marker: "Merge", edit: raised, unfixed: kept},
		"raised-on-a-merged-one": {marker: "Merge", inGit: limit, edit: raised, findings: "error", unfixed: "256Mi"},
		"created-once":           {marker: "IfNotPresent", inGit: limit, edit: raised, unfixed: kept},
	} {
		t.Run(name, func(t *testing.T) {
			repo := t.TempDir()
			write(t, repo, "clusters/prod/sync.yaml", entryPoint)
			manifest := fmt.Sprintf(workload, name, model.KustomizeGroup+"/ssa: "+cmp.Or(test.marker, "Override"), test.inGit)
			file := write(t, repo, "clusters/prod/web.yaml", manifest)
			deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"}}
			edit := func() {
				patch := `{"spec": {"template": {"spec": {"containers": [{"name": "app", "resources": {` + test.edit + `}}]}}}}`
				check(t, plane.Patch(t.Context(), deployment, client.RawPatch(types.StrategicMergePatchType, []byte(patch)),
					client.FieldOwner(cmp.Or(test.manager, "kubectl-set"))))
			}
			limitAfterApply := func(manifest string) string {
				if err := plane.apply(t, manifest); err != nil {
					t.Log(err)
					return fails
				}
				var applied appsv1.Deployment
				check(t, plane.Get(t.Context(), client.ObjectKeyFromObject(deployment), &applied))
				return applied.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().String()
			}

			check(t, plane.apply(t, manifest))
			edit()
			snapshot, err := plane.snapshot(t)
			check(t, err)
			if strings.Contains(snapshot, "hunter2") {
				t.Errorf("the snapshot holds a variable's value:\n%s", snapshot)
			}
			write(t, repo, "live.yaml", snapshot)
			if got := reverted(t, repo); got != test.findings {
				t.Errorf("findings: got %q, want %q", got, test.findings)
			}
			if got := limitAfterApply(manifest); got != test.unfixed {
				t.Errorf("without the fix: got %s, want %s", got, test.unfixed)
			}

			edit()
			if got := reverted(t, repo, "--fix"); got != "" {
				t.Errorf("--fix leaves %s", got)
			}
			fixed, err := os.ReadFile(file)
			check(t, err)
			if got := limitAfterApply(string(fixed)); got != kept {
				t.Errorf("with the fix: got %s, want %s, from\n%s", got, kept, fixed)
			}
		})
	}
}

// grantDocumentedRole gives the reader the role that the manual calls enough.
func (p controlPlane) grantDocumentedRole(t *testing.T) {
	t.Helper()
	// The server makes the roles that allow discovery a moment after it starts.
	eventually(t, func() error {
		if _, err := p.snapshot(t); err == nil || !strings.Contains(err.Error(), "may list no kind") {
			return errors.Join(errors.New("a snapshot without permissions does not say what it needs"), err)
		}
		return nil
	})
	manual, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "live.md"))
	check(t, err)
	const top = "apiVersion: rbac.authorization.k8s.io/v1\n"
	_, role, _ := strings.Cut(string(manual), top)
	role, _, _ = strings.Cut(role, "```")
	check(t, p.apply(t, top+role))
	check(t, p.apply(t, top+`kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gitlint-snapshot}
subjects: [{kind: User, name: reader}]`))
	eventually(t, func() error {
		_, err := p.snapshot(t)
		return err
	})
}

// snapshot fails on a warning too.
func (p controlPlane) snapshot(t *testing.T) (string, error) {
	var stdout, stderr strings.Builder
	args := []string{"snapshot", "--kubeconfig", p.kubeconfig, "--context", "reader", "--chunk-size", "2"}
	if code := cli.Run(t.Context(), args, nil, &stdout, &stderr); code != cli.ExitClean || stderr.Len() > 0 {
		return "", errors.New(stderr.String())
	}
	return stdout.String(), nil
}

// apply has the options of kustomize-controller that decide what becomes of a hand edit.
func (p controlPlane) apply(t *testing.T, manifest string) error {
	t.Helper()
	objects, err := ssautils.ReadObjects(strings.NewReader(manifest))
	check(t, err)
	const marker = model.KustomizeGroup + "/ssa"
	options := ssa.DefaultApplyOptions()
	options.IfNotPresentSelector = map[string]string{marker: "IfNotPresent"}
	options.Cleanup.Exclusions = map[string]string{marker: "Merge"}
	options.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	manager := ssa.NewResourceManager(p.Client, nil, ssa.Owner{Field: "kustomize-controller", Group: model.KustomizeGroup})
	_, err = manager.ApplyAll(t.Context(), objects, options)
	return err
}

// reverted lints the repository against its snapshot, and lists the severities of the live rule's findings.
func reverted(t *testing.T, repo string, flags ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	args := append([]string{"-C", repo, "--offline", "--cache-dir", t.TempDir(), "--format", "json", "--live", "live.yaml"}, flags...)
	if code := cli.Run(t.Context(), args, nil, &stdout, &stderr); code == cli.ExitTrouble {
		t.Fatal(stderr.String())
	}
	var report struct{ Findings []model.Finding }
	check(t, json.Unmarshal(stdout.Bytes(), &report))
	var severities []string
	for _, finding := range report.Findings {
		if finding.Rule == "live-resources-reverted" {
			severities = append(severities, string(finding.Severity))
		}
	}
	return strings.Join(severities, " ")
}
