package cluster

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
)

// Index finds the objects of one cluster. Any number of goroutines may read it while none adds to it.
type Index struct {
	Cluster *model.Cluster

	tables      func() *tables
	byID        map[ID]*model.Object
	byKind      map[schema.GroupKind][]*model.Object
	externals   map[*model.Object]bool
	definitions map[schema.GroupKind][]*model.Object

	// The providers are worked out at the first lookup, so a run that only renders seldom pays for them.
	providing sync.Mutex
	unread    []*model.Object
	providers providerIndex

	// These keep their first answer, so they are only for a cluster that is whole.
	variablesPending func() bool
	owners           func() map[ID]*model.Owner
	pods             func() map[*model.Object][]PodTemplate
	podsByLabel      func() map[podLabel][]PodTemplate
	waits            func() waitGraph
	neighbours       once.Map[ID, []Provider]
	hiders           once.Map[ID, []*model.Owner]
	derived          once.Map[reflect.Type, any]
}

type providerIndex struct {
	// named holds providers by group, kind and name. Those whose name is a pattern are under Any.
	named map[ID][]Provider
	// names lists the names of named, by kind.
	names map[schema.GroupKind][]string
}

// Of returns the index that the renderer left with a cluster. Any other cluster, a copy too, gets a new one.
func Of(cluster *model.Cluster) *Index {
	if x, isIndex := cluster.Index.(*Index); isIndex && x.Cluster == cluster {
		return x
	}
	return New(cluster)
}

// New indexes a cluster's objects and externals.
func New(cluster *model.Cluster) *Index {
	x := &Index{
		Cluster: cluster, byID: make(map[ID]*model.Object, len(cluster.Objects)),
		byKind: map[schema.GroupKind][]*model.Object{}, externals: map[*model.Object]bool{},
		definitions: map[schema.GroupKind][]*model.Object{},
	}
	x.tables = sync.OnceValue(func() *tables { return tablesWith(cluster.Tables) })
	x.variablesPending = sync.OnceValue(func() bool { return cluster.Fragment || x.addsPostBuild() })
	x.owners = sync.OnceValue(x.indexOwners)
	x.pods = sync.OnceValue(x.findPods)
	x.podsByLabel = sync.OnceValue(x.indexPods)
	x.waits = sync.OnceValue(func() waitGraph { return newWaitGraph(x.ownersWithHub(), true) })
	for _, object := range cluster.Externals {
		x.externals[object] = true
	}
	for _, object := range slices.Concat(cluster.Objects, cluster.Externals) {
		x.index(object)
	}
	return x
}

// Mutate gives objects of a cluster their mutated manifests, and indexes it again. Nothing else may read it meanwhile.
func Mutate(cluster *model.Cluster, mutated map[*model.Object]map[string]any) {
	for object, manifest := range mutated {
		object.Mutated = manifest
	}
	if len(mutated) > 0 {
		cluster.Index = New(cluster)
	}
}

// Derived builds a value from a whole cluster once for each type, however many stages or comparisons ask for it.
func Derived[T any](x *Index, build func() T) T {
	kept, _ := x.derived.Get(reflect.TypeFor[T](), func() (any, error) { return build(), nil })
	value, _ := kept.(T)
	return value
}

// Add adds an object to the cluster and to its index.
func (x *Index) Add(object *model.Object) {
	x.Cluster.Objects = append(x.Cluster.Objects, object)
	x.index(object)
}

func (x *Index) index(object *model.Object) {
	if !Applied(object) {
		return
	}
	id := IDOf(object.Ref)
	x.byKind[id.GroupKind()] = append(x.byKind[id.GroupKind()], object)
	if earlier := x.byID[id]; earlier == nil || x.externals[earlier] && !x.externals[object] {
		x.byID[id] = object
	}
	if IsCRD(object.Ref) {
		kind := DefinedKind(object.Manifest)
		x.definitions[kind] = append(x.definitions[kind], object)
	}
	x.unread = append(x.unread, object)
}

func (x *Index) provided() providerIndex {
	x.providing.Lock()
	defer x.providing.Unlock()
	if x.providers.named == nil {
		x.providers = providerIndex{make(map[ID][]Provider, len(x.unread)), map[schema.GroupKind][]string{}}
	}
	for _, object := range x.unread {
		x.providers.add(Provider{ID: IDOf(object.Ref), Object: object})
		for _, made := range x.tables().madeBy(object) {
			x.providers.add(made)
		}
	}
	x.unread = nil
	return x.providers
}

func (p providerIndex) add(provider Provider) {
	provider.ID.Name, provider.ID.Namespace = pattern(provider.ID.Name), pattern(provider.ID.Namespace)
	key := idIn(provider.ID.GroupKind(), "", provider.ID.Name)
	if strings.Contains(key.Name, Any) {
		key.Name = Any
	} else if p.named[key] == nil {
		p.names[key.GroupKind()] = append(p.names[key.GroupKind()], key.Name)
	}
	p.named[key] = append(p.named[key], provider)
}

// Get returns the first applied object with this identity, else an external one, else nil.
func (x *Index) Get(id ID) *model.Object { return x.byID[id] }

// Find is Get with the identity spelt out.
func (x *Index) Find(group, kind, namespace, name string) *model.Object {
	return x.Get(ID{group, kind, namespace, name})
}

// OfKind returns the applied and external objects of a kind.
func (x *Index) OfKind(group, kind string) []*model.Object {
	return x.byKind[schema.GroupKind{Group: group, Kind: kind}]
}

// Owner finds a Kustomization, HelmRelease or ResourceSet whose objects land in the cluster, or returns nil.
func (x *Index) Owner(id ID) *model.Owner { return x.owners()[id] }

func (x *Index) indexOwners() map[ID]*model.Owner {
	owners := make(map[ID]*model.Owner, len(x.Cluster.Owners))
	for _, owner := range slices.Backward(x.Cluster.Owners) { // The first of two wins.
		owners[IDOf(owner.Ref)] = owner
	}
	return owners
}

// IsExternal reports whether the object exists outside Git.
func (x *Index) IsExternal(object *model.Object) bool { return x.externals[object] }

// IsRepeat reports whether an earlier object has the same identity; the cluster holds only one.
func (x *Index) IsRepeat(object *model.Object) bool { return x.byID[IDOf(object.Ref)] != object }

// The API group and kind of a CRD.
const (
	CRDGroup = "apiextensions.k8s.io"
	CRDKind  = "CustomResourceDefinition"
)

// IsCRD reports whether an object is a CustomResourceDefinition.
func IsCRD(ref model.Ref) bool { return ref.Is(CRDGroup, CRDKind) }

// DefinedKind is the kind that a CRD's manifest defines.
func DefinedKind(crd map[string]any) schema.GroupKind {
	return schema.GroupKind{Group: model.Text(crd, "spec", "group"), Kind: model.Text(crd, "spec", "names", "kind")}
}

// CRDs returns the applied and external CRDs.
func (x *Index) CRDs() []*model.Object { return x.OfKind(CRDGroup, CRDKind) }

// Definitions returns the CRDs that define a kind. Several owners may each bring a copy.
func (x *Index) Definitions(kind schema.GroupKind) []*model.Object { return x.definitions[kind] }

// DefinedKinds counts the kinds that CRDs define.
func (x *Index) DefinedKinds() int { return len(x.definitions) }

// KindsDefinedIn lists the kinds that CRDs define in a group.
func (x *Index) KindsDefinedIn(group string) (kinds []string) {
	for kind := range x.definitions {
		if kind.Group == group {
			kinds = append(kinds, kind.Kind)
		}
	}
	return model.Sorted(kinds)
}

// DeclaredScope reports whether a kind is cluster-scoped, if Kubernetes or a CRD says so.
func (x *Index) DeclaredScope(kind schema.GroupKind) (clusterScoped, known bool) {
	if crds := x.definitions[kind]; len(crds) > 0 {
		return model.Text(crds[len(crds)-1].Manifest, "spec", "scope") == "Cluster", true
	}
	return kube.Scope(kind.Group, kind.Kind)
}

// Scope is DeclaredScope with what is known of Flux and from the tables. Where known is false, the
// kind's name is the guide.
func (x *Index) Scope(kind schema.GroupKind) (clusterScoped, known bool) {
	if declared, isDeclared := x.DeclaredScope(kind); isDeclared {
		return declared, true
	}
	if x.Traits(kind).ClusterScoped {
		return true, true
	}
	return strings.HasPrefix(kind.Kind, "Cluster") && kind.Kind != "Cluster", IsFluxGroup(kind.Group)
}

// Canonical drops the namespace that kustomize or Helm stamps on a cluster-scoped kind.
func (x *Index) Canonical(id ID) ID {
	if clusterScoped, _ := x.Scope(id.GroupKind()); clusterScoped {
		id.Namespace = ""
	}
	return id
}

// ClassOf finds the StorageClass that a claim's manifest names, or else the only default one. It may be nil.
func (x *Index) ClassOf(claim any) *model.Object {
	if name := model.Field(claim, "spec", "storageClassName"); name != nil {
		return x.Find("storage.k8s.io", "StorageClass", "", model.Text(name))
	}
	defaults := slices.DeleteFunc(slices.Clone(x.OfKind("storage.k8s.io", "StorageClass")), func(class *model.Object) bool {
		return x.IsRepeat(class) || !HasMarker(class, "storageclass.kubernetes.io/is-default-class", "true")
	})
	if len(defaults) != 1 {
		return nil
	}
	return defaults[0]
}
