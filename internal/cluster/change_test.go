package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
)

// pruning is a cluster whose root prunes. Each object is "apiVersion Kind name", and then its annotations.
func pruning(t *testing.T, objects ...string) *model.Cluster {
	t.Helper()
	var documents []string
	for _, object := range objects {
		words := strings.SplitN(object+" ", " ", 4)
		documents = append(documents, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {%s}}}",
			words[0], words[1], words[2], words[3]))
	}
	rendered := evaltest.Cluster(t, documents...)
	rendered.Owners[0].Object.Manifest["spec"] = map[string]any{"prune": true}
	for _, object := range rendered.Objects {
		object.StableName = cluster.WithoutHash(object.Name)
	}
	return rendered
}

func TestPairs(t *testing.T) {
	const hook = " helm.sh/hook: pre-upgrade"
	byKind := func(object *model.Object) string { return object.Kind }
	for name, test := range map[string]struct {
		base, head []string
		likeness   func(*model.Object) string
		want       string
	}{
		"another version": {base: []string{"x.test/v1 Db a"}, head: []string{"x.test/v2 Db a"}, want: "a>a"},
		"another group":   {base: []string{"x.test/v1 Db a"}, head: []string{"y.test/v1 Db a"}, want: ">a a>"},
		"another hash":    {base: []string{"v1 Secret a-2222222222"}, head: []string{"v1 Secret a-4444444444"}, want: "a-2222222222>a-4444444444"},
		"the same hash first": {
			base: []string{"v1 Secret a-2222222222", "v1 Secret a-4444444444"}, head: []string{"v1 Secret a-4444444444"},
			want: "a-4444444444>a-4444444444 a-2222222222>",
		},
		"becomes a hook":     {base: []string{"v1 Pod a"}, head: []string{"v1 Pod a" + hook}, want: ">a a>"},
		"a repeat comes":     {base: []string{"v1 Pod a"}, head: []string{"v1 Pod a", "v1 Pod a"}, want: "a>a >a"},
		"alike":              {[]string{"v1 Pod a", "v1 Pod b"}, []string{"v1 Pod a", "v1 Pod c"}, byKind, "a>a b>c"},
		"two that are alike": {[]string{"v1 Pod a"}, []string{"v1 Pod b", "v1 Pod c"}, byKind, ">b >c a>"},
	} {
		t.Run(name, func(t *testing.T) {
			var likenesses []func(*model.Object) string
			if test.likeness != nil {
				likenesses = append(likenesses, test.likeness)
			}
			var got []string
			for _, pair := range cluster.NewChange(pruning(t, test.base...), pruning(t, test.head...)).Pairs(likenesses...) {
				var names [2]string
				for i, object := range []*model.Object{pair.Before, pair.After} {
					if object != nil {
						names[i] = object.Name
					}
				}
				got = append(got, names[0]+">"+names[1])
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAGapDeletesNothing(t *testing.T) {
	base, head := pruning(t, "v1 Pod a"), pruning(t)
	head.Owners[0].Rendered = false
	change := cluster.NewChange(base, head)
	if pairs := change.Pairs(); !slices.Equal(pairs, []cluster.Pair{{Before: base.Objects[0], Hidden: true}}) {
		t.Errorf("pairs: %v", pairs)
	}
	if deletion := change.Deletion(base.Objects[0]); deletion != nil {
		t.Errorf("deletion: %+v", deletion)
	}
}

func TestWhatFluxDoesToAnObject(t *testing.T) {
	const plain, marked = "v1 Pod a", "v1 Pod a " + model.KustomizeGroup
	for name, test := range map[string]struct {
		base             string
		head             []string
		deleted, updated bool
	}{
		"kept":           {base: plain, head: []string{plain}, updated: true},
		"dropped":        {base: plain, deleted: true},
		"guarded":        {base: marked + "/prune: disabled"},
		"created once":   {base: plain, head: []string{marked + "/ssa: IfNotPresent"}},
		"hook":           {base: plain + " helm.sh/hook: pre-upgrade"},
		"becomes a hook": {base: plain, head: []string{plain + " helm.sh/hook: pre-upgrade"}, deleted: true},
	} {
		t.Run(name, func(t *testing.T) {
			change := cluster.NewChange(pruning(t, test.base), pruning(t, test.head...))
			deleted := change.Deletion(change.Base.Objects[0]) != nil
			updated := len(test.head) > 0 && change.Updated(change.Head.Objects[0]) != nil
			if deleted != test.deleted || updated != test.updated {
				t.Errorf("deleted: %t, updated: %t", deleted, updated)
			}
		})
	}
}

func TestWhatARunningClusterKeeps(t *testing.T) {
	object := func(apiVersion, kind, annotations, spec string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a, namespace: team, annotations: {%s}}, spec: {%s}}",
			apiVersion, kind, annotations, spec)
	}
	const (
		guard     = model.KustomizeGroup + "/prune: disabled"
		claims    = "volumeClaimTemplates: [{metadata: {name: d}}]"
		retention = ", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: team}}"
	)
	external := func(annotations, target string) string {
		return object("external-secrets.io/v1", "ExternalSecret", annotations, "target: {"+target+"}")
	}
	secret := cluster.ID{Kind: "Secret", Namespace: "team", Name: "a"}
	claim := cluster.ID{Kind: "PersistentVolumeClaim", Namespace: "team", Name: "d-a-0"}
	for name, test := range map[string]struct {
		base          []string
		id            cluster.ID
		noPrune, kept bool
	}{
		"pruned":                     {base: []string{object("v1", "Secret", "", "")}, id: secret},
		"owner does not prune":       {base: []string{object("v1", "Secret", "", "")}, id: secret, noPrune: true, kept: true},
		"guarded":                    {base: []string{object("v1", "Secret", guard, "")}, id: secret, kept: true},
		"guarded, in a lost place":   {base: []string{object("v1", "Secret", guard, ""), namespace}, id: secret},
		"hook":                       {base: []string{object("v1", "Secret", "helm.sh/hook: pre-upgrade", "")}, id: secret, kept: true},
		"a set's claim":              {base: []string{object("apps/v1", "StatefulSet", "", claims)}, id: claim, kept: true},
		"a set's claim, by policy":   {base: []string{object("apps/v1", "StatefulSet", "", claims+retention)}, id: claim},
		"a set's claim, lost place":  {base: []string{object("apps/v1", "StatefulSet", "", claims), namespace}, id: claim},
		"certificate":                {base: []string{object("cert-manager.io/v1", "Certificate", "", "secretName: a")}, id: secret, kept: true},
		"external, owned":            {base: []string{external("", "deletionPolicy: Retain")}, id: secret},
		"external, orphaned":         {base: []string{external("", "creationPolicy: Orphan")}, id: secret, kept: true},
		"external, of a kept object": {base: []string{external(guard, "")}, id: secret, kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			base, head := evaltest.Cluster(t, test.base...), evaltest.Cluster(t)
			for _, side := range []*model.Cluster{base, head} {
				side.Owners[0].Object.Manifest["spec"] = map[string]any{"prune": !test.noPrune}
			}
			why := cluster.NewChange(base, head).Kept(cluster.Of(base).Lookup(test.id).Providers[0])
			if (why != "") != test.kept {
				t.Errorf("kept: %q", why)
			}
		})
	}
}
