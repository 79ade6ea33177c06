package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// recorded is a row of validation.jsonl: the verdict of kube-apiserver 1.34.3 on the last of some
// objects, or on an update. The first row holds the CRD of the others' custom resources.
type recorded struct {
	ID, Namespace, Verdict, Message string

	Objects  []json.RawMessage
	Old, New json.RawMessage
	// Chart has the verdicts on the same object in a chart, by Helm's method.
	Chart map[string]string
}

// The range of node ports is a flag of the server, so gitlint only warns.
var onlyWarned = []string{"service/node-port-80"}

func recordedRows(t *testing.T) []recorded {
	var rows []recorded
	for line := range strings.Lines(readFile(t, "testdata/validation.jsonl")) {
		rows = append(rows, recorded{})
		if err := json.Unmarshal([]byte(line), &rows[len(rows)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

func TestAgreesWithTheAPIServerOnWhatFluxApplies(t *testing.T) {
	t.Parallel()
	rows := recordedRows(t)
	before, after := map[string]string{}, map[string]string{}
	for i, row := range rows {
		owner := kustomizationFor(row.Namespace, rows[0].Namespace)
		before["clusters/prod/"+row.Namespace+".yaml"], after["clusters/prod/"+row.Namespace+".yaml"] = owner, owner
		old, now := []json.RawMessage{row.Old}, append(row.Objects, row.New)
		if i == 0 {
			old = now
		}
		before["rows/"+row.Namespace+"/all.yaml"], after["rows/"+row.Namespace+"/all.yaml"] = inNamespace(row.Namespace, old), inNamespace(row.Namespace, now)
	}
	found := findingsByRow(t, before, after)
	for _, row := range rows {
		checkVerdict(t, row, row.Verdict, found[row.Namespace])
	}
}

func TestAgreesWithTheAPIServerOnWhatHelmApplies(t *testing.T) {
	for method, serverSide := range map[string]bool{"serverSide": true, "clientSide": false} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			rows := recordedRows(t)
			files := map[string]string{
				"clusters/prod/crd.yaml":        string(rows[0].Objects[0]),
				"charts/row/Chart.yaml":         "{apiVersion: v2, name: row, version: 1.0.0}",
				"charts/row/templates/row.yaml": "{{ .Values.object }}",
			}
			rows = slices.DeleteFunc(rows[1:], func(row recorded) bool { return row.Chart == nil })
			for _, row := range rows {
				files["clusters/prod/"+row.Namespace+".yaml"] = inNamespace(row.Namespace, nil) + fmt.Sprintf(`
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: row, namespace: %s}, spec: {
  interval: 10m, install: {serverSideApply: %t}, values: {object: %q},
  chart: {spec: {chart: ./charts/row, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}}`,
					row.Namespace, serverSide, row.Objects[len(row.Objects)-1])
			}
			found := findingsByRow(t, nil, files)
			for _, row := range rows {
				checkVerdict(t, row, row.Chart[method], found[row.Namespace])
			}
		})
	}
}

func kustomizationFor(name, first string) string {
	dependsOn := "{name: " + first + "}"
	if name == first {
		dependsOn = ""
	}
	return fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %[1]s, namespace: flux-system},
  spec: {interval: 10m, path: ./rows/%[1]s, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, dependsOn: [%[2]s]}}`, name, dependsOn)
}

func inNamespace(name string, objects []json.RawMessage) string {
	text := "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n---"
	for _, object := range objects {
		if object != nil {
			text += "\n" + string(object) + "\n---"
		}
	}
	return text
}

// findingsByRow lints a bootstrapped repository, against a base if there is one. It keeps the
// findings that speak for the API server.
func findingsByRow(t *testing.T, before, after map[string]string) map[string][]finding {
	_, common := readArchive(t, "testdata/parts/bootstrap.txtar")
	// The rows' own Flux objects point at these.
	common["empty/kustomization.yaml"], common["charts/empty/Chart.yaml"] = "resources: []", "{apiVersion: v2, name: empty, version: 1.0.0}"
	maps.Copy(after, common)
	args := []string{"./clusters", "--kube-version", "1.34.3", "--flux-version", "2.8.8"}
	tr := newTrial(t, testCase{files: after}, t.TempDir())
	if before != nil {
		maps.Copy(before, common)
		tr.write(before)
		tr.git("add", ".")
		tr.git("commit", "-qm", "base")
		tr.write(after)
		args = append(args, "--base", "HEAD")
	}
	var got report
	tr.runJSON(args, &got)
	rules := strings.Fields(`object-invalid field-ignored admission-denied api-not-served immutable-field-changed
		label-invalid resources-invalid request-exceeds-limit render-failed`)
	found := map[string][]finding{}
	for _, f := range got.Findings {
		row := strings.TrimSuffix(path.Base(f.Location.File), ".yaml")
		if strings.HasPrefix(f.Location.File, "rows/") {
			row = path.Base(path.Dir(f.Location.File))
		} else if strings.HasPrefix(f.Location.File, "charts/") {
			row = f.Owner.Namespace
		}
		if slices.Contains(rules, f.Rule) {
			found[row] = append(found[row], f)
		}
	}
	return found
}

func checkVerdict(t *testing.T, row recorded, verdict string, found []finding) {
	t.Helper()
	blocks := slices.ContainsFunc(found, func(f finding) bool { return f.Severity == "error" })
	agrees := map[string]bool{
		"refused":  blocks || slices.Contains(onlyWarned, row.ID) && len(found) > 0,
		"dropped":  slices.ContainsFunc(found, func(f finding) bool { return f.Rule == "field-ignored" || f.Rule == "render-failed" }),
		"accepted": !blocks,
	}
	if !agrees[verdict] {
		t.Errorf("%s is %s (%s); gitlint says %v", row.ID, verdict, row.Message, found)
	}
	for _, f := range found {
		t.Logf("%s: %s: %s [%s]", row.ID, f.Severity, f.Message, f.Rule)
	}
}
