package live

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestVersion1StillOpens(t *testing.T) {
	flux := model.FieldManager{Name: "kustomize-controller", Operation: "Apply"}
	person := model.FieldManager{Name: "kubectl-set", Operation: "Update", Subresource: "resize"}
	want := &model.Snapshot{
		File: "live.yaml", TakenAt: time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC), KubeVersion: "1.34.3", CRDCount: 471, Namespace: "team",
		Unlisted: []model.Unlisted{{Group: "batch", Kind: "CronJob", Reason: "forbidden"}},
		APIs:     []string{"apps/v1", "apps/v1/Deployment"},
		Workloads: []model.LiveWorkload{{
			APIVersion: "apps/v1", Kind: "Deployment", Namespace: "team", Name: "web",
			Labels:      map[string]string{"helm.toolkit.fluxcd.io/driftDetection": "disabled"},
			Annotations: map[string]string{"kustomize.toolkit.fluxcd.io/ssa": "Merge"},
			Managers:    []model.FieldManager{flux, person},
			Containers: []model.LiveContainer{{
				Name: "app", List: "spec.template.spec.containers", Atomic: true,
				Limits:   map[string]model.LiveQuantity{"memory": {Value: "1Gi", Managers: []model.FieldManager{person}}},
				Requests: map[string]model.LiveQuantity{"cpu": {Value: "1", Managers: []model.FieldManager{flux}}},
			}},
		}},
	}
	data := must(os.ReadFile("testdata/version-1.yaml"))(t)
	same(t, "the file", must(Parse("live.yaml", data))(t), want)
	same(t, "as JSON", must(Parse("live.yaml", must(yaml.YAMLToJSON(data))(t)))(t), want)
	same(t, "written and read", must(Parse("live.yaml", must(Format(want))(t)))(t), want)
}

func TestKubectlOutputInEveryShape(t *testing.T) {
	helm := model.FieldManager{Name: "helm", Operation: "Update"}
	person := model.FieldManager{Name: "kubectl-set", Operation: "Update"}
	want := []model.LiveWorkload{{
		APIVersion: "apps/v1", Kind: "Deployment", Namespace: "team", Name: "web",
		Managers: []model.FieldManager{helm, person},
		Containers: []model.LiveContainer{{
			Name: "app", List: "spec.template.spec.containers",
			Limits:   map[string]model.LiveQuantity{"memory": {Value: "1Gi", Managers: []model.FieldManager{person}}},
			Requests: map[string]model.LiveQuantity{"memory": {Value: "128Mi", Managers: []model.FieldManager{helm}}},
		}},
	}}
	object := strings.ReplaceAll(string(must(os.ReadFile("testdata/kubectl.yaml"))(t)), "\r\n", "\n")
	inJSON := string(must(yaml.YAMLToJSON([]byte(object)))(t))
	service := `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}`
	list := `{"apiVersion": "v1", "kind": "List", "items": [` + service + ",\n\t" + inJSON + "]}"
	utf16 := func(order unicode.Endianness, text string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))(t)
	}
	for shape, text := range map[string]string{
		"object":      object,
		"YAML stream": "---\n# nothing\n---\n" + service + "\n---\n" + object + "---\n",
		"YAML List":   string(must(yaml.JSONToYAML([]byte(list)))(t)),
		"JSON List":   list,
		"JSON stream": service + "\n" + inJSON,
		"JSON, ---":   service + "\n---\n" + inJSON,
		"typed list": `{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [` +
			strings.Replace(inJSON, `"apiVersion":"apps/v1","kind":"Deployment",`, "", 1) + "]}",
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(object, "\n", "\r\n"),
		"UTF-16LE":     utf16(unicode.LittleEndian, list),
		"UTF-16BE":     utf16(unicode.BigEndian, object),
	} {
		same(t, shape, must(Parse("live.yaml", []byte(text)))(t).Workloads, want)
	}
}

func TestAtomicListHasOneOwner(t *testing.T) {
	snapshot := must(Parse("live.yaml", []byte(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
  managedFields:
    - {manager: kustomize-controller, operation: Apply, fieldsV1: {"f:spec": {".": {}, "f:replicas": {}}}}
    - {manager: kubectl-edit, operation: Update, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {}}}}}}
spec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: 2}}}]}}}
`)))(t)
	same(t, "containers", snapshot.Workloads[0].Containers, []model.LiveContainer{{
		Name: "app", List: "spec.template.spec.containers", Atomic: true,
		Limits: map[string]model.LiveQuantity{"cpu": {Value: "2", Managers: []model.FieldManager{{Name: "kubectl-edit", Operation: "Update"}}}},
	}})
}

func TestErrorsNameFileAndLine(t *testing.T) {
	own := must(os.ReadFile("testdata/version-1.yaml"))(t)
	edited := func(old, text string) string { return strings.Replace(string(own), old, text, 1) }
	pod := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "resources": {"limits": {"memory": "1GB"}}}]}}`
	for _, c := range []struct{ text, want string }{
		{"", "live.yaml:1: the file is empty"},
		{"NAME READY\nweb 1/1\n", "live.yaml:1: not a Kubernetes object"},
		{"kind: List\nitems:\n  - a: b: c\n", "live.yaml:3: mapping values"},
		{"kind: List\nitems: 3\n", "live.yaml:1: items is not a list"},
		{"kind: List\nitems:\n\n  - " + pod, `live.yaml:4: Pod p: container "c": limits.memory is not a quantity`},
		{"{\"kind\": \"List\",\n\"items\": [\n\n" + pod + "]}", "live.yaml:4: Pod p"},
		{"{\"kind\": \"List\", \"items\": []}\n{\"kind\": \"List\",\n\"items\": [,]\n}", "live.yaml:3: invalid character"},
		{"{\"kind\": \"List\",\n\"items\": [\n", "live.yaml:2: the JSON ends too early"},
		{edited("version: 1", "version: 2"), "live.yaml:2: this gitlint reads snapshots of version 1 only"},
		{edited("crds:", "crd:"), `live.yaml:6: unknown key "crd"`},
		{edited("1.34.3", "new"), "live.yaml:2: kubeVersion"},
		{edited("1Gi", "much"), `live.yaml:13: Deployment team/web: container "app": memory is not a quantity`},
		{strings.Split(string(own), "apis:")[0], "live.yaml:2: apis is missing"},
		{string(own) + "---\n" + pod, "live.yaml:38: nothing may follow"},
	} {
		if _, err := Parse("live.yaml", []byte(c.text)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestWarnings(t *testing.T) {
	now := time.Date(2026, 3, 8, 8, 0, 0, 0, time.UTC)
	inGit := func(namespace string) *model.Object {
		return &model.Object{
			Ref:      model.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: "web"},
			Manifest: map[string]any{"spec": map[string]any{"containers": []any{map[string]any{"name": "app"}}}},
		}
	}
	for name, c := range map[string]struct {
		change func(*model.Cluster)
		want   []string
	}{
		"a week old, and a missing kind that Git lacks too": {func(*model.Cluster) {}, nil},
		"no snapshot":       {func(c *model.Cluster) { c.Live = nil }, nil},
		"no date":           {func(c *model.Cluster) { c.Live.TakenAt = time.Time{} }, nil},
		"older":             {func(c *model.Cluster) { c.Live.TakenAt = c.Live.TakenAt.Add(-time.Second) }, []string{"snapshot-old"}},
		"no managers":       {func(c *model.Cluster) { c.Live.Workloads[0].Managers = nil }, []string{"snapshot-managers"}},
		"a kind in use":     {func(c *model.Cluster) { c.Live.Unlisted = []model.Unlisted{{Group: "apps", Kind: "Deployment"}} }, []string{"snapshot-unlisted-apps/Deployment"}},
		"a group in use":    {func(c *model.Cluster) { c.Live.Unlisted = []model.Unlisted{{Group: "apps"}} }, []string{"snapshot-unlisted-apps/"}},
		"another namespace": {func(c *model.Cluster) { c.Objects = append(c.Objects, inGit("other")) }, []string{"snapshot-namespace"}},
		"another cluster":   {func(c *model.Cluster) { c.Live.Workloads[0].Name = "db" }, []string{"snapshot-unrelated"}},
	} {
		snapshot := must(Parse("live.yaml", must(os.ReadFile("testdata/version-1.yaml"))(t)))(t)
		cluster := &model.Cluster{Live: snapshot, Objects: []*model.Object{inGit("team")}}
		c.change(cluster)
		var got []string
		for _, warning := range Warnings(cluster, now) {
			got = append(got, warning.Key)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
