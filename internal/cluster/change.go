package cluster

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
)

// Change is one cluster before and after a change. It is the only place where the two are paired.
// It is safe for concurrent use, and indexes the clusters when it is first asked.
type Change struct {
	Base, Head *model.Cluster

	base, head func() *revision
	baseIndex  func() *Index
	partners   func() map[*model.Object]*model.Object
}

// NewChange relates two revisions of a cluster. Nil stands for a cluster without objects.
func NewChange(base, head *model.Cluster) *Change {
	c := &Change{Base: cmp.Or(base, &model.Cluster{}), Head: cmp.Or(head, &model.Cluster{})}
	c.base = sync.OnceValue(func() *revision { return indexRevision(c.Base) })
	c.head = sync.OnceValue(func() *revision { return indexRevision(c.Head) })
	c.baseIndex = sync.OnceValue(func() *Index { return Of(c.Base) })
	c.partners = sync.OnceValue(c.pairByIdentity)
	return c
}

// revision indexes one side of a change. It includes the hubs of a remote cluster, which hold its
// Flux objects and alone can tell what removed its last owner.
type revision struct {
	owners     map[string]*model.Owner
	objects    map[ID]*model.Object
	hubObjects map[ID]*model.Object
	unrendered model.Unrendered
	// inventory has what each owner tracks. An entry with only a kind says that a placeholder hides
	// the name of such an object.
	inventory map[inventoryEntry]bool
}

type inventoryEntry struct {
	owner  string
	object ID
}

func indexRevision(rendered *model.Cluster) *revision {
	r := &revision{
		owners: make(map[string]*model.Owner, len(rendered.Owners)), objects: make(map[ID]*model.Object, len(rendered.Objects)),
		hubObjects: map[ID]*model.Object{},
		unrendered: rendered.Unrendered(),
		inventory:  make(map[inventoryEntry]bool, len(rendered.Objects)),
	}
	for at := rendered; at != nil; at = at.Hub {
		objects := r.objects
		if at != rendered {
			objects = r.hubObjects
		}
		for _, object := range at.Objects {
			if id := IDOf(object.Ref); Applied(object) && objects[id] == nil {
				objects[id] = object
			}
		}
		for _, owner := range at.Owners {
			for _, known := range append([]*model.Owner{owner}, owner.Object.Lineage()...) {
				r.addOwner(known)
			}
		}
	}
	return r
}

func (r *revision) addOwner(owner *model.Owner) {
	id := owner.ID()
	if r.owners[id] != nil {
		return
	}
	r.owners[id] = owner
	for _, object := range owner.Objects {
		if InInventory(object) {
			r.inventory[inventoryEntry{id, IDOf(object.Ref)}] = true
		}
		if object.HasPlaceholder() {
			r.inventory[inventoryEntry{id, ID{Kind: object.Kind}}] = true
		}
	}
}

// BaseOwner finds an owner of the base by its ID, or returns nil.
func (c *Change) BaseOwner(id string) *model.Owner { return c.base().owners[id] }

// HeadOwner finds an owner of the head by its ID, or returns nil.
func (c *Change) HeadOwner(id string) *model.Owner { return c.head().owners[id] }

// Before returns the base's version of an object of the head, or nil. A bare Ref is enough.
func (c *Change) Before(object *model.Object) *model.Object {
	return c.counterpart(object, c.base())
}

// After returns the head's version of an object of the base, or nil. A bare Ref is enough.
func (c *Change) After(object *model.Object) *model.Object {
	return c.counterpart(object, c.head())
}

func (c *Change) counterpart(object *model.Object, in *revision) *model.Object {
	if object == nil {
		return nil
	}
	id := IDOf(object.Ref)
	return cmp.Or(c.partners()[object], in.objects[id], in.hubObjects[id])
}

// HiddenInBase reports whether a gap in the base explains why it lacks an object of the head.
func (c *Change) HiddenInBase(object *model.Object) bool { return c.base().unrendered.Hides(object) }

// HiddenInHead reports whether a gap in the head explains why it lacks an object of the base.
func (c *Change) HiddenInHead(object *model.Object) bool { return c.head().unrendered.Hides(object) }

// Pair is an object before and after a change. One side is nil where the object came or went.
type Pair struct {
	Before, After *model.Object
	// Hidden is true where a side is nil and a gap on that side explains it.
	Hidden bool
}

// Unchanged reports whether both sides exist and are the same, ciphertext and schemas included.
func (p Pair) Unchanged() bool {
	a, b := p.Before, p.After
	return a != nil && b != nil && a.CipherDigest == b.CipherDigest && a.SchemaDigest == b.SchemaDigest &&
		model.Equal(a.Manifest, b.Manifest)
}

// Pairs has each object of both clusters once: the head's in their order, then those that went.
// Objects pair by identity, and then by stable name. A hook only pairs with a hook.
//
// Each likeness then pairs those that came and went, where it gives one object on each side the same
// text. An empty text pairs nothing.
func (c *Change) Pairs(likenesses ...func(*model.Object) string) []Pair {
	partners := c.partners()
	alike := map[*model.Object]*model.Object{}
	partnerOf := func(object *model.Object) *model.Object { return cmp.Or(partners[object], alike[object]) }
	for _, likeness := range likenesses {
		candidates := func(objects []*model.Object, isHidden func(*model.Object) bool) map[string][]*model.Object {
			byText := map[string][]*model.Object{}
			for _, object := range objects {
				if partnerOf(object) == nil && !isHidden(object) {
					text := likeness(object)
					byText[text] = append(byText[text], object)
				}
			}
			return byText
		}
		went := candidates(c.Base.Objects, c.HiddenInHead)
		for text, came := range candidates(c.Head.Objects, c.HiddenInBase) {
			if text != "" && len(came) == 1 && len(went[text]) == 1 {
				alike[came[0]], alike[went[text][0]] = went[text][0], came[0]
			}
		}
	}

	pairs := make([]Pair, 0, len(c.Head.Objects))
	for _, after := range c.Head.Objects {
		before := partnerOf(after)
		pairs = append(pairs, Pair{Before: before, After: after, Hidden: before == nil && c.HiddenInBase(after)})
	}
	for _, before := range c.Base.Objects {
		if partnerOf(before) == nil {
			pairs = append(pairs, Pair{Before: before, Hidden: c.HiddenInHead(before)})
		}
	}
	return pairs
}

// pairByIdentity maps each object that both clusters have to its other version, in both directions.
// Where several share an identity, those of one owner and phase pair first, and the rest in order.
func (c *Change) pairByIdentity() map[*model.Object]*model.Object {
	type key struct {
		ID
		isHook bool
		owner  model.Ref
		phase  model.Phase
	}
	partners := make(map[*model.Object]*model.Object, 2*len(c.Head.Objects))
	before, after := slices.Clone(c.Base.Objects), slices.Clone(c.Head.Objects)
	for _, pass := range []struct{ stable, strict bool }{{false, true}, {false, false}, {true, true}, {true, false}} {
		keyOf := func(object *model.Object) key {
			k := key{ID: IDOf(object.Ref), isHook: object.Hook != nil}
			if pass.stable {
				k.Name = cmp.Or(object.StableName, object.Name)
			}
			if pass.strict && object.Owner != nil {
				k.owner, k.phase = object.Owner.Ref, object.Phase
			}
			return k
		}
		waiting := make(map[key][]*model.Object, len(before))
		for _, old := range before {
			k := keyOf(old)
			waiting[k] = append(waiting[k], old)
		}
		for _, now := range after {
			k := keyOf(now)
			if queue := waiting[k]; len(queue) > 0 {
				partners[now], partners[queue[0]], waiting[k] = queue[0], now, queue[1:]
			}
		}
		isPaired := func(object *model.Object) bool { return partners[object] != nil }
		before, after = slices.DeleteFunc(before, isPaired), slices.DeleteFunc(after, isPaired)
	}
	return partners
}

// Named finds a cluster by its name, or returns nil.
func Named(clusters []*model.Cluster, name string) *model.Cluster {
	if at := slices.IndexFunc(clusters, func(c *model.Cluster) bool { return c.Name == name }); at >= 0 {
		return clusters[at]
	}
	return nil
}

// Abandoned gives an empty cluster for each remote one that the hub stops managing, and so prunes.
// Each list has the hub first.
func Abandoned(before, after []*model.Cluster) []*model.Cluster {
	var clusters []*model.Cluster
	hub := after[0]
	for _, old := range before {
		if Named(after, old.Name) == nil {
			clusters = append(clusters, &model.Cluster{
				Name: old.Name, Path: hub.Path, Remote: true, Hub: hub, Kube: old.Kube, Flux: old.Flux,
			})
		}
	}
	return clusters
}
