package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/model"
)

// InInventory reports whether an object's owner tracks it, and so updates and deletes it.
func InInventory(object *model.Object) bool {
	return object.Owner != nil && object.Hook == nil && !object.FromCRDFolder && object.Phase != model.Install
}

// NeverReapplied reports whether Git tells a Kustomization or ResourceSet to leave an existing object alone.
func NeverReapplied(object *model.Object) bool {
	writes := WritesWhenResumed(object)
	return object.Owner.Release == nil && (writes == WritesOnce || writes == WritesNever)
}

// Updated returns the object of the base that Flux updates in place with this one of the head. It is
// nil where Flux creates the object, deletes the old one first or leaves it alone, and where values
// that cannot be read could explain the difference.
func (c *Change) Updated(after *model.Object) *model.Object {
	id := IDOf(after.Ref)
	before := c.base().objects[id]
	if before == nil || c.head().objects[id] != after || !InInventory(before) || !InInventory(after) {
		return nil
	}
	// A chart's object that only one phase renders has the release's revision in its name.
	if after.Phase != "" || NeverReapplied(after) || ValuesObscured(before.Owner, after.Owner) {
		return nil
	}
	if c.Deletion(before) != nil {
		return nil
	}
	return before
}

// DeletionCause says why Flux deletes an object.
type DeletionCause string

// The causes of a deletion.
const (
	// Pruned is an object that its owner stops applying.
	Pruned DeletionCause = "pruned"
	// OwnerPruned is an object that goes with a pruned owner above it.
	OwnerPruned DeletionCause = "owner-pruned"
	// Reinstalled is an object of a release that Flux uninstalls, because its identity changes.
	Reinstalled DeletionCause = "reinstalled"
)

// Deletion says why Flux deletes an object of the base.
type Deletion struct {
	Cause DeletionCause
	// Trigger is the base's owner that prunes the object, is pruned, or is reinstalled.
	Trigger *model.Owner
	// Identity is what changes in a reinstalled release, such as "release name".
	Identity string
	// At is what the change removed or altered.
	At model.Place
	// Postponed is true where the deletion waits for a suspended owner.
	Postponed bool
}

// Deletion says why Flux deletes an object of the base. It is nil where the object stays, and where
// a gap in the head could explain its absence. Another owner may apply the object again.
func (c *Change) Deletion(object *model.Object) *Deletion {
	if !InInventory(object) || GuardedFromPruning(object) || object.HasPlaceholder() {
		return nil
	}
	before := object.Owner
	if deletion := c.OwnerDeletion(before); deletion != nil {
		return deletion
	}
	after := c.HeadOwner(before.ID())
	if after == nil && before.Object.Owner == before && !c.Head.Remote && len(c.Head.Owners) > 0 {
		after = c.Head.Owners[0] // A renamed root: the running one builds the same folder once more.
	}
	if after == nil {
		return nil
	}
	if deletion := Reinstall(before, after); deletion != nil {
		return deletion
	}
	inventory := c.head().inventory
	if !after.Rendered || ValuesObscured(before, after) || inventory[inventoryEntry{after.ID(), ID{Kind: object.Kind}}] {
		return nil
	}
	// The new revision can reach an owner before its own new spec does, so either spec may prune.
	if inventory[inventoryEntry{after.ID(), IDOf(object.Ref)}] || !Prunes(before) && !Prunes(after) {
		return nil
	}
	at := model.Place{Object: object, Path: model.PathOf("metadata", "name"), InBase: true}
	return &Deletion{Cause: Pruned, Trigger: before, At: at, Postponed: after.Suspended}
}

// OwnerDeletion says why an owner of the base is deleted together with its objects, or returns nil.
func (c *Change) OwnerDeletion(owner *model.Owner) *Deletion {
	// A root, which applies itself or has no owner, is only ever deleted by hand.
	if slices.Contains(owner.Object.Lineage(), owner) || !finalizes(owner) {
		return nil
	}
	deletion := c.Deletion(owner.Object)
	if deletion != nil && deletion.Cause == Pruned {
		deletion.Cause, deletion.Trigger = OwnerPruned, owner
	}
	return deletion
}

// finalizes reports whether an owner deletes its objects when it is deleted.
func finalizes(owner *model.Owner) bool {
	policy := model.Text(owner.Object.Manifest, "spec", "deletionPolicy")
	return !owner.Suspended && policy != "Orphan" && (Prunes(owner) || policy == "Delete" || policy == "WaitForTermination")
}

// TrackedInBase reports whether the owner with this ID had the object in its inventory in the base.
func (c *Change) TrackedInBase(owner string, object *model.Object) bool {
	return c.base().inventory[inventoryEntry{owner, IDOf(object.Ref)}]
}

// Reinstall says why Flux uninstalls a release before it installs its new version, or returns nil.
func Reinstall(before, after *model.Owner) *Deletion {
	old, now := before.Release, after.Release
	if old == nil || now == nil {
		return nil
	}
	differs := func(a, b string) bool { return a != b && a != "" && b != "" && !model.IsUnknown(a+b) }
	because := func(identity string, at model.Place) *Deletion {
		return &Deletion{Cause: Reinstalled, Trigger: before, Identity: identity, At: at, Postponed: after.Suspended}
	}
	field := func(key string) model.Place {
		return model.Place{Object: after.Object, Path: model.PathOf("spec", key)}
	}
	spec := model.Map(after.Object.Manifest, "spec")
	inPlace := model.Text(spec, "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate"
	switch {
	case differs(old.Namespace, now.Namespace):
		return because("target namespace", field("targetNamespace"))
	case differs(old.Name, now.Name):
		if model.Text(before.Object.Manifest, "spec", "releaseName") == model.Text(spec, "releaseName") {
			return because("release name", field("targetNamespace"))
		}
		return because("release name", field("releaseName"))
	case differs(old.StorageNamespace, now.StorageNamespace):
		return because("storage namespace", field("storageNamespace"))
	case before.Rendered && after.Rendered && differs(old.Chart.Name, now.Chart.Name) && !inPlace:
		return because("chart name", now.Chart.PickedAt)
	}
	return nil
}

// ValuesObscured reports whether a release gains or loses values that cannot be read, which could
// explain any difference in what it renders. Either owner may be nil.
func ValuesObscured(before, after *model.Owner) bool {
	if before == nil || after == nil || before.Release == nil || after.Release == nil {
		return false
	}
	layers := func(owner *model.Owner) int { return len(model.List(owner.Object.Manifest, "spec", "valuesFrom")) }
	old, now := before.Release, after.Release
	return old.ValuesUnknown != now.ValuesUnknown || now.ValuesUnknown && layers(before) != layers(after)
}

// IgnoredFields are the JSON pointers to the fields of an object that Flux does not write again.
type IgnoredFields []string

// IgnoredBy applies a Kustomization's spec.ignore, or a release's driftDetection.ignore, to an object.
func IgnoredBy(rules []any, object *model.Object) IgnoredFields {
	var pointers IgnoredFields
	for _, rule := range rules {
		if !TargetSelects(model.Map(rule, "target"), object.Manifest) {
			continue
		}
		for _, pointer := range model.List(rule, "paths") {
			pointers = append(pointers, fmt.Sprint(pointer))
		}
	}
	return pointers
}

// TargetSelects applies the target of a patch or an ignore rule. One that Flux cannot compile selects nothing.
func TargetSelects(target, manifest map[string]any) bool {
	text := func(key string) string { return model.Text(target, key) }
	selector, err := jsondiff.NewSelectorRegex(&jsondiff.Selector{
		Group: text("group"), Version: text("version"), Kind: text("kind"),
		Name: text("name"), Namespace: text("namespace"),
		LabelSelector: text("labelSelector"), AnnotationSelector: text("annotationSelector"),
	})
	return err == nil && selector.MatchUnstructured(&unstructured.Unstructured{Object: manifest})
}

// Covers reports whether a pointer names the field, or one that holds it.
func (f IgnoredFields) Covers(path model.Path) bool {
	field := path.Pointer() + "/"
	return slices.ContainsFunc(f, func(pointer string) bool { return strings.HasPrefix(field, pointer+"/") })
}

// Kept says why a running cluster keeps what a provider of the base gave it, once the head stops providing
// that. The text names no object. It is empty where the thing goes, and where Git does not tell.
func (c *Change) Kept(provider Provider) string {
	object := provider.Object
	if object == nil || object.Owner == nil || c.losesHolder(provider.ID) {
		return ""
	}
	switch {
	case provider.Stays:
		return "it outlives the " + object.Kind + " that made it"
	case !provider.Made:
		return c.keeps(object)
	case c.After(object) == nil && c.keeps(object) != "":
		return "the " + object.Kind + " that makes it stays"
	}
	return ""
}

// Stays reports whether a running cluster has an object of the head already, and Flux does not create it
// anew. Such a claim is bound, whatever becomes of its class.
func (c *Change) Stays(after *model.Object) bool {
	before := c.Before(after)
	return before != nil && before.Hook == nil && IDOf(before.Ref) == IDOf(after.Ref) &&
		c.Deletion(before) == nil && !c.losesHolder(IDOf(before.Ref))
}

// losesHolder reports whether Flux deletes the Namespace or the CRD of an object, which no guard survives.
func (c *Change) losesHolder(id ID) bool {
	base := c.baseIndex()
	holders := append([]*model.Object{base.Find("", "Namespace", "", id.Namespace)}, base.Definitions(id.GroupKind())...)
	return slices.ContainsFunc(holders, func(holder *model.Object) bool {
		return holder != nil && c.After(holder) == nil && c.Deletion(holder) != nil
	})
}

func (c *Change) keeps(object *model.Object) string {
	switch {
	case object.Owner == nil || c.Deletion(object) != nil:
		return ""
	case object.Hook != nil:
		ran := object.Hook.RunsOn("pre-install", "post-install", "pre-upgrade", "post-upgrade")
		if !ran || slices.Contains(object.Hook.DeletePolicies, "hook-succeeded") {
			return ""
		}
		return "Helm leaves a hook behind"
	case object.FromCRDFolder:
		return "Helm never deletes a CRD from a chart's crds folder"
	case GuardedFromPruning(object) && object.Owner.Release != nil:
		return "it has helm.sh/resource-policy: keep"
	case GuardedFromPruning(object):
		return "it is marked so that Flux does not prune it"
	}
	return c.ownerKeeps(object.Owner)
}

func (c *Change) ownerKeeps(owner *model.Owner) string {
	after := c.HeadOwner(owner.ID())
	switch {
	case after != nil && (Prunes(owner) || Prunes(after)):
		return ""
	case after != nil:
		return "its Kustomization does not prune"
	case !finalizes(owner):
		return "its " + owner.Kind + " deletes nothing when it goes"
	case len(c.Head.Owners) == 0 && !c.Base.Remote && !c.Base.Fragment:
		return "Flux deletes nothing when a cluster's folder goes"
	case !slices.Contains(owner.Object.Lineage(), owner) && c.keeps(owner.Object) != "":
		return "its " + owner.Kind + " stays"
	}
	return ""
}
