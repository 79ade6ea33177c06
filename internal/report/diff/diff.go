// Package diff shows how the rendered objects of two revisions differ. No Secret's value is part of
// its results.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// Side is one revision as rendered.
type Side struct {
	Clusters []*model.Cluster
	// Gaps are the findings that say what could not be rendered or known.
	Gaps []model.Finding
}

// Change says what became of a cluster or an object.
type Change string

// The kinds of change.
const (
	Added     Change = "added"
	Removed   Change = "removed"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
)

// Result is the whole difference, and the JSON format.
type Result struct {
	Version  int       `json:"version"`
	Clusters []Cluster `json:"clusters"`
	// NotRendered is what the comparison leaves out.
	NotRendered []Gap `json:"notRendered"`
}

// Cluster holds the objects that differ in one cluster.
type Cluster struct {
	Name    string   `json:"name"`
	Change  Change   `json:"change"`
	Objects []Object `json:"objects"`
	Charts  []Bump   `json:"charts,omitempty"`
	Images  []Bump   `json:"images,omitempty"`
}

// Object is the difference in one object.
type Object struct {
	Object     model.Ref  `json:"object"`
	Owner      *model.Ref `json:"owner,omitempty"`
	HookEvents []string   `json:"hookEvents,omitempty"`
	Change     Change     `json:"change"`
	// Fields names what differs in a changed object.
	Fields []string `json:"fields,omitempty"`
	// Diff is a unified diff of the object's YAML, without file names.
	Diff string `json:"diff"`
	// Summary is one line for a CRD or a large ConfigMap. Without Options.InFull it replaces Diff.
	Summary string `json:"summary,omitempty"`
	// Restarts is true for a workload whose pods the change replaces.
	Restarts bool `json:"restarts,omitempty"`

	imagesBefore, imagesAfter imageSet
}

// Gap is something that one revision could not render.
type Gap struct {
	// Revision is "base", "head" or "both".
	Revision string         `json:"revision"`
	Rule     string         `json:"rule"`
	Object   *model.Ref     `json:"object,omitempty"`
	Clusters []string       `json:"clusters"`
	Message  string         `json:"message"`
	Location model.Position `json:"location"`
}

// Compare pairs clusters by name and objects by identity. An object is neither added nor removed
// where the other side failed to render its owner.
func Compare(base, head Side, options Options) (*Result, error) {
	result := &Result{Version: 1, Clusters: []Cluster{}, NotRendered: gaps(base.Gaps, head.Gaps)}
	before, after := byName(base.Clusters), byName(head.Clusters)
	for _, name := range sortedKeys(before, after) {
		cluster, err := compareCluster(before[name], after[name], options)
		if err != nil {
			return nil, fmt.Errorf("cluster %s: %w", name, err)
		}
		cluster.Name = name
		result.Clusters = append(result.Clusters, cluster)
	}
	return result, nil
}

func compareCluster(base, head *model.Cluster, options Options) (Cluster, error) {
	cluster := Cluster{Change: Unchanged, Objects: []Object{}}
	switch {
	case base == nil:
		base, cluster.Change = &model.Cluster{}, Added
	case head == nil:
		head, cluster.Change = &model.Cluster{}, Removed
	}
	masks := secret.Of(base, head)
	oldObjects, newObjects := options.narrow(base.Objects), options.narrow(head.Objects)
	before, after := byIdentity(oldObjects), byIdentity(newObjects)
	failedBefore, failedAfter := base.Unrendered(), head.Unrendered()
	for _, key := range sortedKeys(before, after) {
		old, now := before[key], after[key]
		switch {
		case old == nil && failedBefore.Hides(now), now == nil && failedAfter.Hides(old):
			continue
		case old != nil && now != nil && old.CipherDigest == now.CipherDigest && old.SchemaDigest == now.SchemaDigest && reflect.DeepEqual(old.Manifest, now.Manifest):
			continue
		}
		old, oldErr := whole(old)
		now, nowErr := whole(now)
		if err := cmp.Or(oldErr, nowErr); err != nil {
			return cluster, err
		}
		object, err := compareObject(old, now, masker{masks.In(old, now)}, options)
		if err != nil {
			return cluster, err
		}
		cluster.Objects = append(cluster.Objects, object)
	}
	cluster.Charts, cluster.Images = chartBumps(base, head, masks, slices.Concat(oldObjects, newObjects)), imageBumps(cluster.Objects)
	if cluster.Change == Unchanged && len(cluster.Objects) > 0 {
		cluster.Change = Changed
	}
	return cluster, nil
}

// whole returns a CRD with its schemas.
func whole(object *model.Object) (_ *model.Object, err error) {
	if object == nil {
		return nil, nil
	}
	copied := *object
	copied.Manifest, err = object.Whole()
	return &copied, err
}

const crdKind = "CustomResourceDefinition"

func changeOf(had, has bool) Change {
	switch {
	case !had:
		return Added
	case !has:
		return Removed
	}
	return Changed
}

func compareObject(old, now *model.Object, mask masker, options Options) (Object, error) {
	shown := cmp.Or(now, old)
	object := Object{Object: mask.Ref(shown.Ref), Change: changeOf(old != nil, now != nil), imagesBefore: imageSet{}, imagesAfter: imageSet{}}
	if shown.Owner != nil {
		object.Owner = new(mask.Ref(shown.Owner.Ref))
	}
	if shown.Hook != nil {
		object.HookEvents = shown.Hook.Events
	}
	before, after := mask.pair(old, now)
	switch {
	case shown.Is("apiextensions.k8s.io", crdKind):
		if object.Summary = crdSummary(before, after); !options.InFull {
			return object, nil
		}
	// A Flux object only passes images on to what it renders, and a test that never runs pulls none.
	case !strings.HasSuffix(shown.Group(), ".fluxcd.io") && (shown.Hook == nil || len(shown.Hook.Runs) > 0):
		object.imagesBefore.add(before, "")
		object.imagesAfter.add(after, "")
	}
	if object.Change == Changed {
		object.Restarts = restarts(old, now)
		for _, path := range model.Differences(before, after) {
			object.Fields = append(object.Fields, path.In(after))
		}
	}
	var err error
	if object.Diff, err = unified(before, after); err != nil {
		return object, fmt.Errorf("%s: %w", object.Object, err)
	}
	if object.Diff == "" && object.Change == Changed && old.CipherDigest != now.CipherDigest {
		object.Fields, object.Diff = []string{"sops"}, "@@ the encrypted content changed @@\n"
	}
	if shown.Is("", "ConfigMap") && len(object.Diff) > largeDiffBytes {
		if object.Summary = configMapSummary(before, after, object.Diff); !options.InFull {
			object.Diff = ""
		}
	}
	return object, nil
}

func byName(clusters []*model.Cluster) map[string]*model.Cluster {
	named := map[string]*model.Cluster{}
	for _, cluster := range clusters {
		named[cluster.Name] = cluster
	}
	return named
}

// byIdentity keys objects so that they sort by namespace. A generated name pairs with its successor.
func byIdentity(objects []*model.Object) map[string]*model.Object {
	keyed, counts := make(map[string]*model.Object, len(objects)), map[string]int{}
	for _, o := range objects {
		key := fmt.Sprint(o.Namespace, "\x00", o.Kind, "\x00", cmp.Or(o.StableName, o.Name), "\x00", o.Group(), "\x00", o.Hook != nil)
		counts[key]++
		keyed[fmt.Sprint(key, counts[key])] = o
	}
	return keyed
}

func sortedKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func gaps(base, head []model.Finding) []Gap {
	found, index := []Gap{}, map[string]int{}
	add := func(revision string, findings []model.Finding) {
		for _, f := range findings {
			if f.Rule != model.NotRendered && f.Rule != model.RenderFailed {
				continue
			}
			key := fmt.Sprint(f.Rule, f.Object, f.Clusters, f.Message)
			if at, seen := index[key]; !seen {
				index[key] = len(found)
				found = append(found, Gap{revision, f.Rule, f.Object, f.Clusters, f.Message, f.Location})
			} else if found[at].Revision != revision {
				found[at].Revision = "both"
			}
		}
	}
	add("head", head)
	add("base", base)
	return found
}
