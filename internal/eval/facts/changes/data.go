package changes

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Stored is an object of the base, with what becomes of its volumes once its claims are deleted.
type Stored struct {
	// Object is the object's key in the base; a finding about it needs "base": true.
	Object string `json:"object"`
	Kind   string `json:"kind"`
	// GroupKind is "Kind.group", or the kind alone in the core group.
	GroupKind string `json:"group_kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Volumes is "deleted" or "retained" for a claim, and for a StatefulSet with claim templates.
	Volumes string `json:"volumes"`
}

// Content is an object that goes with its Namespace or its CRD.
type Content struct {
	Stored
	// MayHoldData is true where the object may have claims that no render shows.
	MayHoldData bool `json:"may_hold_data"`
}

// Holder is what goes with a Namespace or a CRD.
type Holder struct {
	// Defines is a CRD's "Kind.group".
	Defines  string    `json:"defines"`
	Contents []Content `json:"contents"`
	// Unrendered names the owners whose unseen objects could lie in it.
	Unrendered []string `json:"unrendered"`
}

// LeftBehind is a StatefulSet that takes another's place, and gets new claims while the old ones stay.
type LeftBehind struct {
	Object string `json:"object"`
	// Formerly is the old StatefulSet's "namespace/name", and Claim the name of its first claim.
	Formerly string `json:"formerly"`
	Claim    string `json:"claim"`
	// Moved is true where the namespace differs.
	Moved bool `json:"moved"`
}

const claimKind = "PersistentVolumeClaim"

func (c comparison) stored(object *model.Object) Stored {
	stored := Stored{
		Object: c.Base.Key(object), Kind: object.Kind, GroupKind: cluster.IDOf(object.Ref).GroupKind().String(),
		Namespace: object.Namespace, Name: object.Name,
	}
	claims := claimTemplates(object)
	if object.Is("", claimKind) {
		claims = []any{object.Manifest}
	}
	for _, claim := range claims {
		if !c.isRetained(claim) {
			stored.Volumes = "deleted"
		}
		stored.Volumes = cmp.Or(stored.Volumes, "retained")
	}
	return stored
}

func claimTemplates(object *model.Object) []any {
	if !object.Is("apps", "StatefulSet") {
		return nil
	}
	return model.List(object.Manifest, "spec", "volumeClaimTemplates")
}

// isRetained reports whether Git shows that a claim's volume outlives it. A volume that no class
// provisions is retained by default, and a class deletes by default.
func (c comparison) isRetained(claim any) bool {
	if volume := c.Base.VolumeOf(claim); volume != nil {
		deletes := func(version *model.Object) bool {
			return version != nil &&
				cmp.Or(model.Text(version.Manifest, "spec", "persistentVolumeReclaimPolicy"), "Retain") != "Retain"
		}
		return !deletes(volume) && !deletes(c.Change.After(volume))
	}
	name := model.Field(claim, "spec", "storageClassName")
	if name == "" {
		return true
	}
	retained := false
	for _, class := range c.Base.OfKind("storage.k8s.io", "StorageClass") {
		if name == class.Name ||
			name == nil && cluster.HasMarker(class, "storageclass.kubernetes.io/is-default-class", "true") {
			if retained = class.Manifest["reclaimPolicy"] == "Retain"; !retained {
				break
			}
		}
	}
	return retained
}

func (c comparison) objectsByNamespace() map[string][]*model.Object {
	objects := map[string][]*model.Object{}
	for _, object := range c.Change.Base.Objects {
		if cluster.Applied(object) {
			objects[object.Namespace] = append(objects[object.Namespace], object)
		}
	}
	return objects
}

// holder is nil for an object that is neither a Namespace nor a CRD.
func (c comparison) holder(object *model.Object) *Holder {
	var holder Holder
	var contents []*model.Object
	var unseen cluster.ID
	switch {
	case object.Is("", "Namespace"):
		contents, unseen = c.inNamespace()[object.Name], cluster.ID{Kind: claimKind, Namespace: object.Name}
	case cluster.IsCRD(object.Ref):
		kind := cluster.DefinedKind(object.Manifest)
		holder.Defines = kind.String()
		contents, unseen = c.Base.OfKind(kind.Group, kind.Kind), cluster.ID{Group: kind.Group, Kind: kind.Kind}
	default:
		return nil
	}
	for _, content := range contents {
		if !c.Base.IsRepeat(content) {
			holder.Contents = append(holder.Contents, Content{c.stored(content), c.mayHoldData(content, object)})
		}
	}
	// A Namespace that leaves together with its pods was theirs, whatever else is unrendered.
	wasAnApps := holder.Defines == "" && slices.ContainsFunc(contents, c.leavesWithPods)
	for _, owner := range c.Base.Hiders(unseen) {
		if !wasAnApps || c.mayUse(owner, object.Name) {
			holder.Unrendered = append(holder.Unrendered, owner.String())
		}
	}
	return &holder
}

func (c comparison) leavesWithPods(object *model.Object) bool {
	return len(cluster.Pods(object)) > 0 && c.Change.After(object) == nil
}

// mayUse reports whether anything ties an unrendered owner to a namespace that it could fill: it aims there, it
// or its source spells the name, or it leaves in the same change.
func (c comparison) mayUse(owner *model.Owner, namespace string) bool {
	return cluster.TargetNamespace(owner) != "" || c.Change.HeadOwner(owner.ID()) == nil ||
		model.Mentions(owner.Object.Manifest, namespace) ||
		owner.Source != nil && model.Mentions(owner.Source.Manifest, namespace)
}

func (c comparison) mayHoldData(object, holder *model.Object) bool {
	stillWanted := c.Change.After(object) != nil
	if cluster.IsFluxGroup(object.Group()) { // An owner takes along what it applied elsewhere.
		owner := c.Change.BaseOwner(object.ID())
		return stillWanted && owner != nil && cluster.TargetNamespace(owner) != holder.Name
	}
	if _, builtIn := kube.Scope(object.Group(), object.Kind); builtIn {
		for _, name := range cluster.Select(object.Manifest, "spec.**.persistentVolumeClaim.claimName") {
			if c.Base.Find("", claimKind, object.Namespace, model.Text(name)) == nil {
				return true
			}
		}
		return false
	}
	for range cluster.Select(object.Manifest, "spec.**.volumeClaimTemplate*") {
		return true
	}
	// Where a CRD leaves together with its objects, an unknown operator alone is no sign of data.
	return c.Base.HasUnknownOperator(object) && (stillWanted || !cluster.IsCRD(holder.Ref))
}

func (c comparison) leftBehind() []LeftBehind {
	var found []LeftBehind
	for _, set := range c.Head.OfKind("apps", "StatefulSet") {
		if c.Head.IsRepeat(set) || c.Change.Before(set) != nil || !c.startsEmpty(set) {
			continue
		}
		old := c.predecessorOf[set]
		if old == nil || len(claimTemplates(old)) == 0 || model.IsUnknown(old.ID()+set.ID()) ||
			cluster.ValuesObscured(old.Owner, set.Owner) {
			continue
		}
		claim := firstClaim(old, claimTemplates(old)[0])
		stays := func(provider cluster.Provider) bool { return c.Change.Kept(provider) != "" }
		if slices.ContainsFunc(c.Base.Lookup(claim).Providers, stays) {
			found = append(found, LeftBehind{
				c.Head.Key(set), old.NamespacedName(), claim.Name, old.Namespace != set.Namespace,
			})
		}
	}
	return found
}

// startsEmpty reports whether a new StatefulSet has a claim that nothing fills, and that Git does not declare.
func (c comparison) startsEmpty(set *model.Object) bool {
	return slices.ContainsFunc(claimTemplates(set), func(template any) bool {
		isSet := func(key string) bool { return model.Field(template, "spec", key) != nil }
		return !slices.ContainsFunc([]string{"dataSource", "dataSourceRef", "volumeName", "selector"}, isSet) &&
			c.Head.Get(firstClaim(set, template)) == nil
	})
}

func firstClaim(set *model.Object, template any) cluster.ID {
	name := model.Text(template, "metadata", "name") + "-" + set.Name + "-0"
	return cluster.ID{Kind: claimKind, Namespace: set.Namespace, Name: name}
}
