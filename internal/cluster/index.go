package cluster

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
)

// Index finds the objects of one cluster. Any number of goroutines may read it while none adds to it.
type Index struct {
	Cluster *model.Cluster

	tables    *tables
	byID      map[ID]*model.Object
	byKind    map[schema.GroupKind][]*model.Object
	externals map[*model.Object]bool
	// scopes says which kinds of the rendered CRDs are cluster-scoped.
	scopes map[schema.GroupKind]bool
	// named holds providers by group, kind and name. Those whose name is a pattern are under Any.
	named map[ID][]Provider
	// names lists the names of named, by kind.
	names map[schema.GroupKind][]string

	variablesPending func() bool
}

// New indexes a cluster's objects and externals.
func New(cluster *model.Cluster) *Index {
	size := len(cluster.Objects)
	x := &Index{
		Cluster: cluster, tables: tablesWith(cluster.Tables),
		byID: make(map[ID]*model.Object, size), byKind: map[schema.GroupKind][]*model.Object{},
		externals: map[*model.Object]bool{}, scopes: map[schema.GroupKind]bool{},
		named: make(map[ID][]Provider, size), names: map[schema.GroupKind][]string{},
	}
	x.variablesPending = sync.OnceValue(func() bool { return cluster.Fragment || x.addsPostBuild() })
	for _, object := range cluster.Objects {
		x.Add(object)
	}
	for _, object := range cluster.Externals {
		x.AddExternal(object)
	}
	return x
}

// AddExternal indexes an object that exists outside Git.
func (x *Index) AddExternal(object *model.Object) {
	x.externals[object] = true
	x.Add(object)
}

// Add indexes one more object, for a cluster that is still being rendered. It leaves Cluster as it is.
func (x *Index) Add(object *model.Object) {
	if !Applied(object) {
		return
	}
	id := IDOf(object.Ref)
	x.byKind[id.GroupKind()] = append(x.byKind[id.GroupKind()], object)
	if earlier := x.byID[id]; earlier == nil || x.externals[earlier] && !x.externals[object] {
		x.byID[id] = object
	}
	if object.Is("apiextensions.k8s.io", "CustomResourceDefinition") {
		spec := model.Map(object.Manifest, "spec")
		x.scopes[schema.GroupKind{Group: model.Text(spec, "group"), Kind: model.Text(spec, "names", "kind")}] = model.Text(spec, "scope") == "Cluster"
	}
	x.provide(Provider{ID: id, Object: object})
	for _, made := range x.tables.madeBy(object) {
		x.provide(made)
	}
}

func (x *Index) provide(provider Provider) {
	provider.ID.Name, provider.ID.Namespace = pattern(provider.ID.Name), pattern(provider.ID.Namespace)
	key := idIn(provider.ID.GroupKind(), "", provider.ID.Name)
	if strings.Contains(key.Name, Any) {
		key.Name = Any
	} else if x.named[key] == nil {
		x.names[key.GroupKind()] = append(x.names[key.GroupKind()], key.Name)
	}
	x.named[key] = append(x.named[key], provider)
}

// Find returns the first applied object with this identity, else an external one, else nil.
func (x *Index) Find(group, kind, namespace, name string) *model.Object {
	return x.byID[ID{group, kind, namespace, name}]
}

// OfKind returns the applied and external objects of a kind.
func (x *Index) OfKind(group, kind string) []*model.Object {
	return x.byKind[schema.GroupKind{Group: group, Kind: kind}]
}

// IsExternal reports whether the object exists outside Git.
func (x *Index) IsExternal(object *model.Object) bool { return x.externals[object] }

// IsRepeat reports whether an earlier object has the same identity; the cluster holds only one.
func (x *Index) IsRepeat(object *model.Object) bool { return x.byID[IDOf(object.Ref)] != object }

// Scope reports whether a kind is cluster-scoped. Known is false where neither Kubernetes, Flux, a
// rendered CRD nor the tables tell; the kind's name is then the guide.
func (x *Index) Scope(kind schema.GroupKind) (clusterScoped, known bool) {
	if clusterScoped, known = kube.Scope(kind.Group, kind.Kind); known {
		return clusterScoped, true
	}
	if clusterScoped, known = x.scopes[kind]; known {
		return clusterScoped, true
	}
	if x.tables.kinds[kind].ClusterScoped {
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
