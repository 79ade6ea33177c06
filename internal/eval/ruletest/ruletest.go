// Package ruletest runs the built-in rules on a cluster that a test builds, so that facts and Rego are
// tested together.
package ruletest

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

var engine = sync.OnceValues(func() (*eval.Engine, error) { return eval.New(nil, nil) })

// Cluster is a cluster of several owners, all in the namespace ns.
type Cluster struct {
	*model.Cluster
	t *testing.T
	// Root is the Kustomization at the entry point.
	Root *model.Owner
}

// New has only its Root.
func New(t *testing.T) *Cluster {
	t.Helper()
	cluster := evaltest.Cluster(t)
	return &Cluster{Cluster: cluster, t: t, Root: cluster.Owners[0]}
}

// Apply adds an object to an owner.
func (c *Cluster) Apply(owner *model.Owner, document string) *model.Object {
	object := evaltest.Object(c.t, document)
	object.Owner = owner
	owner.Objects = append(slices.Clip(owner.Objects), object)
	c.Objects = append(c.Objects, object)
	return object
}

// Owner adds an owner of any kind to its parent.
func (c *Cluster) Owner(parent *model.Owner, apiVersion, kind, name, spec string) *model.Owner {
	object := c.Apply(parent, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: ns}, spec: {%s}}`, apiVersion, kind, name, spec))
	owner := &model.Owner{Ref: object.Ref, Object: object, Rendered: true}
	c.Owners = append(c.Owners, owner)
	return owner
}

// Kustomization adds one, with the fields of its spec in flow style.
func (c *Cluster) Kustomization(parent *model.Owner, name, spec string) *model.Owner {
	return c.Owner(parent, model.KustomizeGroup+"/v1", "Kustomization", name, spec)
}

// Release adds a HelmRelease, with the fields of its spec in flow style.
func (c *Cluster) Release(parent *model.Owner, name, spec string) *model.Owner {
	owner := c.Owner(parent, model.HelmGroup+"/v2", "HelmRelease", name, spec)
	owner.Release = &model.Release{Name: cmp.Or(model.Text(owner.Object.Manifest, "spec", "releaseName"), name), Namespace: "ns", StorageNamespace: "ns"}
	return owner
}

// Link resolves dependsOn, as the renderer does.
func (c *Cluster) Link() {
	for _, owner := range c.Owners {
		owner.DependsOn = nil
		if owner.Kind == "ResourceSet" {
			continue
		}
		for i, entry := range model.List(owner.Object.Manifest, "spec", "dependsOn") {
			ref := model.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: cmp.Or(model.Text(entry, "namespace"), owner.Namespace), Name: model.Text(entry, "name")}
			dependency := model.Dependency{Ref: ref, Path: model.Path{"spec", "dependsOn", i}}
			if found := slices.IndexFunc(c.Owners, func(other *model.Owner) bool { return other.ID() == ref.ID() }); found >= 0 {
				dependency.Found = c.Owners[found]
			}
			owner.DependsOn = append(owner.DependsOn, dependency)
		}
	}
}

// Verdicts has what one rule says. It fails the test if any rule's message has a hole.
func Verdicts(t *testing.T, rule string, request eval.Request) []model.Verdict {
	t.Helper()
	rules, err := engine()
	if err != nil {
		t.Fatal(err)
	}
	result, err := rules.Judge(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	for _, verdict := range result.Verdicts {
		if text := verdict.Message + "\n" + verdict.Help; strings.Contains(text, "<undefined>") {
			t.Errorf("a part of the message is missing: %s", text)
		}
	}
	return slices.DeleteFunc(result.Verdicts, func(verdict model.Verdict) bool { return verdict.Rule != rule })
}

// Case builds a cluster, and wants one rule's findings as "severity name path", joined by "; ".
// It is an alias, so that a table may leave out the names of the fields.
type Case = struct {
	Build func(*Cluster)
	Want  string
}

// Run runs each case as a subtest.
func Run(t *testing.T, rule string, cases map[string]Case) {
	t.Helper()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			cluster := New(t)
			test.Build(cluster)
			cluster.Link()
			var got []string
			for _, verdict := range Verdicts(t, rule, eval.Request{Cluster: cluster.Cluster}) {
				got = append(got, fmt.Sprintf("%s %s %s", verdict.Severity, verdict.Subject.Name, verdict.At.Path))
			}
			if strings.Join(got, "; ") != test.Want {
				t.Errorf("got %q, want %q", got, test.Want)
			}
		})
	}
}

// Job is a Job of the namespace ns, and a hook unless events is empty.
func Job(name, events, spec, pod string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}},
		spec: {template: {spec: {%s}}, %s}}`, name, events, pod, spec)
}

// Core is an object of the core group, and a hook unless events is empty.
func Core(kind, name, events string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}}}`, kind, name, events)
}

// Workload is a Deployment, DaemonSet or StatefulSet whose pods have the label app=name.
func Workload(kind, name, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: ns},
		spec: {template: {metadata: {labels: {app: %[2]s}}, spec: {%s}}}}`, kind, name, pod)
}

// Released builds the release shop with these objects.
func Released(spec string, documents ...string) func(*Cluster) {
	return func(c *Cluster) {
		release := c.Release(c.Root, "shop", spec)
		for _, document := range documents {
			c.Apply(release, document)
		}
	}
}

// Kustomized builds the Kustomization apps with these objects.
func Kustomized(spec string, documents ...string) func(*Cluster) {
	return func(c *Cluster) {
		apps := c.Kustomization(c.Root, "apps", spec)
		for _, document := range documents {
			c.Apply(apps, document)
		}
	}
}

// Changed lets a test set what only the renderer would, on the objects that follow the HelmRelease.
func Changed(build func(*Cluster), change func(c *Cluster, objects []*model.Object)) func(*Cluster) {
	return func(c *Cluster) {
		build(c)
		change(c, c.Objects[1:])
	}
}
