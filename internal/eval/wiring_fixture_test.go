package eval_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
)

var wiringEngine = sync.OnceValues(func() (*eval.Engine, error) { return eval.New(nil, nil) })

// wiring is a cluster of several owners, all in the namespace ns.
type wiring struct {
	*model.Cluster
	t    *testing.T
	root *model.Owner
}

func newWiring(t *testing.T) *wiring {
	t.Helper()
	cluster := evaltest.Cluster(t)
	return &wiring{Cluster: cluster, t: t, root: cluster.Owners[0]}
}

func (w *wiring) apply(owner *model.Owner, document string) *model.Object {
	object := evaltest.Object(w.t, document)
	object.Owner = owner
	owner.Objects = append(slices.Clip(owner.Objects), object)
	w.Objects = append(w.Objects, object)
	return object
}

func (w *wiring) owner(parent *model.Owner, apiVersion, kind, name, spec string) *model.Owner {
	object := w.apply(parent, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: ns}, spec: {%s}}`, apiVersion, kind, name, spec))
	owner := &model.Owner{Ref: object.Ref, Object: object, Rendered: true}
	w.Owners = append(w.Owners, owner)
	return owner
}

func (w *wiring) kustomization(parent *model.Owner, name, spec string) *model.Owner {
	return w.owner(parent, model.KustomizeGroup+"/v1", "Kustomization", name, spec)
}

func (w *wiring) release(parent *model.Owner, name, spec string) *model.Owner {
	owner := w.owner(parent, model.HelmGroup+"/v2", "HelmRelease", name, spec)
	owner.Release = &model.Release{Name: cmp.Or(model.Text(owner.Object.Manifest, "spec", "releaseName"), name), Namespace: "ns", StorageNamespace: "ns"}
	return owner
}

// link resolves dependsOn, as the renderer does.
func (w *wiring) link() {
	for _, owner := range w.Owners {
		owner.DependsOn = nil
		if owner.Kind == "ResourceSet" {
			continue
		}
		for i, entry := range model.List(owner.Object.Manifest, "spec", "dependsOn") {
			ref := model.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: cmp.Or(model.Text(entry, "namespace"), owner.Namespace), Name: model.Text(entry, "name")}
			dependency := model.Dependency{Ref: ref, Path: model.Path{"spec", "dependsOn", i}}
			if found := slices.IndexFunc(w.Owners, func(other *model.Owner) bool { return other.ID() == ref.ID() }); found >= 0 {
				dependency.Found = w.Owners[found]
			}
			owner.DependsOn = append(owner.DependsOn, dependency)
		}
	}
}

// wiringCase builds a cluster, and wants one rule's findings as "severity name path", joined by "; ".
type wiringCase struct {
	build func(w *wiring)
	want  string
}

func runWiringCases(t *testing.T, rule string, cases map[string]wiringCase) {
	t.Helper()
	engine, err := wiringEngine()
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWiring(t)
			test.build(w)
			w.link()
			result, err := engine.Judge(t.Context(), eval.Request{Cluster: w.Cluster})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, verdict := range result.Verdicts {
				if strings.Contains(verdict.Message, "<undefined>") {
					t.Errorf("a part of the message is missing: %s", verdict.Message)
				}
				if verdict.Rule == rule {
					got = append(got, fmt.Sprintf("%s %s %s", verdict.Severity, verdict.Subject.Name, verdict.At.Path))
				}
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
