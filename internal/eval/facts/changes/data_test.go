package changes_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

const (
	namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: team}}"
	templates = "volumeClaimTemplates: [{metadata: {name: files}, spec: {}}]"
)

func claim(name, spec string) string {
	return ruletest.InTeam("v1", "PersistentVolumeClaim", name, "spec: {"+spec+"}")
}

func statefulSet(name, image, spec string) string {
	return ruletest.InTeam("apps/v1", "StatefulSet", name,
		"spec: {template: {spec: {containers: [{name: c, image: '"+image+"'}]}}, "+spec+"}")
}

// pruned is a change to a cluster whose root prunes.
func pruned(t *testing.T, base, head []string) eval.Request {
	t.Helper()
	request := eval.Request{Base: evaltest.Cluster(t, base...), Cluster: evaltest.Cluster(t, head...)}
	for _, side := range []*model.Cluster{request.Base, request.Cluster} {
		side.Owners[0].Object.Manifest["spec"] = map[string]any{"prune": true}
	}
	return request
}

func TestPruningBlocksWhereDataGoes(t *testing.T) {
	volume := func(spec string) string {
		return "{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {" + spec + "}}"
	}
	class := func(policy string) string {
		return `{apiVersion: storage.k8s.io/v1, kind: StorageClass, reclaimPolicy: ` + policy + `,
			metadata: {name: s, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`
	}
	crd := func(group, kind string) string {
		return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd},
			spec: {group: %s, names: {kind: %s}}}`, group, kind)
	}
	var (
		database = ruletest.InTeam("postgresql.cnpg.io/v1", "Cluster", "db", "spec: {}")
		custom   = ruletest.InTeam("example.test/v1", "Queue", "q", "spec: {}")
		pod      = ruletest.InTeam("v1", "Pod", "p", "spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]}")
		settings = ruletest.InTeam("v1", "ConfigMap", "m", "data: {}")
	)
	for name, test := range map[string]struct {
		gone, stays []string
		want        string
	}{
		"claim":                   {gone: []string{claim("c", "")}, want: "error c"},
		"static volume":           {[]string{claim("c", "volumeName: v")}, []string{volume("")}, "warning c"},
		"volume that is deleted":  {[]string{claim("c", "volumeName: v")}, []string{volume("persistentVolumeReclaimPolicy: Delete"), class("Retain")}, "error c"},
		"reserved volume":         {[]string{claim("c", "")}, []string{volume("claimRef: {namespace: team, name: c}")}, "warning c"},
		"retaining class":         {[]string{claim("c", "storageClassName: s")}, []string{class("Retain")}, "warning c"},
		"retaining default class": {[]string{claim("c", "")}, []string{class("Retain")}, "warning c"},
		"another class":           {[]string{claim("c", "storageClassName: other")}, []string{class("Retain")}, "error c"},
		"deleting class":          {[]string{claim("c", "")}, []string{class("Delete")}, "error c"},
		"database":                {gone: []string{database}, want: "error db"},
		"another Cluster":         {gone: []string{ruletest.InTeam("example.test/v1", "Cluster", "db", "spec: {}")}},
		"set that keeps claims":   {gone: []string{statefulSet("db", "db", templates)}},
		"namespace without data":  {gone: []string{namespace, settings, statefulSet("db", "db", "")}, want: "warning team"},
		"namespace and claims":    {gone: []string{namespace, claim("c", ""), claim("d", ""), database}, want: "error team"},
		"namespace, retained":     {[]string{namespace, claim("c", ""), pod}, []string{class("Retain")}, "warning team"},
		"namespace under a claim": {[]string{namespace}, []string{claim("c", "")}, "error team"},
		"namespace of a set":      {gone: []string{namespace, statefulSet("db", "db", templates)}, want: "error team"},
		"claim from outside Git":  {gone: []string{namespace, pod}, want: "error team"},
		"unknown operator":        {gone: []string{namespace, custom}, want: "error team"},
		"CRD and its objects":     {gone: []string{crd("example.test", "Queue"), custom}, want: "warning crd"},
		"CRD under its objects":   {[]string{crd("example.test", "Queue")}, []string{custom}, "error crd"},
		"CRD of a database":       {[]string{crd("postgresql.cnpg.io", "Cluster")}, []string{database}, "error crd"},
		"CRD of no database":      {gone: []string{crd("postgresql.cnpg.io", "Cluster")}, want: "warning crd"},
		"CRD of Longhorn":         {gone: []string{crd("longhorn.io", "Volume")}, want: "error crd"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, verdict := range ruletest.Verdicts(t, "prune-destroys-data", pruned(t, slices.Concat(test.gone, test.stays), test.stays)) {
				got = append(got, fmt.Sprint(verdict.Severity, " ", verdict.Subject.Name))
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestNamespaceOfAnUnrenderedRelease(t *testing.T) {
	for target, want := range map[string]model.Severity{"team": model.Error, "other": model.Warning} {
		base := ruletest.New(t)
		base.Root.Object.Manifest["spec"] = map[string]any{"prune": true}
		base.Apply(base.Root, namespace)
		base.Release(base.Root, "shop", "targetNamespace: "+target).Rendered = false
		got := ruletest.Verdicts(t, "prune-destroys-data", eval.Request{Base: base.Cluster, Cluster: evaltest.Cluster(t)})
		if len(got) != 1 || got[0].Severity != want {
			t.Errorf("a release in %s gives %+v", target, got)
		}
	}
}

func TestNamespaceBesideAnUnrenderedKustomization(t *testing.T) {
	pod := ruletest.InTeam("v1", "Pod", "p", "spec: {containers: [{name: c, image: shop}]}")
	for name, test := range map[string]struct {
		gone   []string
		path   string
		leaves bool
		want   model.Severity
	}{
		"nothing ties them":         {[]string{namespace, pod}, "deploy", false, model.Warning},
		"nothing rendered lives in": {[]string{namespace}, "deploy", false, model.Error},
		"its path has the name":     {[]string{namespace, pod}, "tenants/team", false, model.Error},
		"it leaves too":             {[]string{namespace, pod}, "deploy", true, model.Error},
	} {
		request := pruned(t, test.gone, nil)
		for _, side := range []*model.Cluster{request.Base, request.Cluster} {
			ref := model.Ref{APIVersion: model.KustomizeGroup + "/v1", Kind: "Kustomization", Namespace: "ops", Name: "far"}
			object := &model.Object{Ref: ref, Manifest: map[string]any{"spec": map[string]any{"path": test.path}}}
			if side == request.Base || !test.leaves {
				side.Owners = append(side.Owners, &model.Owner{Ref: ref, Object: object})
			}
		}
		if got := ruletest.Verdicts(t, "prune-destroys-data", request); len(got) != 1 || got[0].Severity != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestDataLeftBehind(t *testing.T) {
	old, renamed := statefulSet("pg", "db:1", templates), statefulSet("postgres", "db:2", templates)
	deleting := statefulSet("pg", "db:1", templates+", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")
	for name, test := range map[string]struct {
		base string
		head []string
		want string
	}{
		"renamed":           {old, []string{renamed}, "warning metadata.name"},
		"moved":             {old, []string{strings.Replace(old, "team", "shop", 1)}, "warning metadata.namespace"},
		"upgraded":          {old, []string{statefulSet("pg", "db:2", templates)}, ""},
		"removed":           {old, nil, ""},
		"second set":        {old, []string{old, renamed}, ""},
		"another app":       {old, []string{statefulSet("cache", "redis:8", templates)}, ""},
		"had no claims":     {statefulSet("pg", "db:1", ""), []string{renamed}, ""},
		"needs no claims":   {old, []string{statefulSet("postgres", "db:1", "")}, ""},
		"claims in Git":     {old, []string{renamed, claim("files-postgres-0", "volumeName: v")}, ""},
		"restored":          {old, []string{strings.Replace(renamed, "spec: {}", "spec: {dataSource: {name: s}}", 1)}, ""},
		"claims go as well": {deleting, []string{renamed}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(verdictsOf(t, "data-left-behind", pruned(t, []string{test.base}, test.head)), "; "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
