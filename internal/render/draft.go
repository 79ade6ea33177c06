package render

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// objectKey is an object's identity in one cluster, whatever its version.
type objectKey struct{ group, kind, namespace, name string }

func keyOf(ref model.Ref) objectKey { return objectKey{ref.Group(), ref.Kind, ref.Namespace, ref.Name} }

func (k objectKey) ref() model.Ref {
	return model.Ref{Kind: k.kind, Namespace: k.namespace, Name: k.name}
}

type clusterKey struct {
	cluster string
	key     objectKey
}

// state is what a pass has rendered.
type state struct {
	entry *Entry
	apis  *apiCatalog
	// drafts has the entry's own cluster first, then those that spec.kubeConfig reaches.
	drafts []*draft
	// flux is as far as the finished waves show it.
	flux model.Flux
}

func newState(entry *Entry, apis *apiCatalog) *state {
	s := &state{entry: entry, apis: apis}
	hub := s.ensure(entry.Name, nil)
	hub.cluster.Externals, hub.cluster.Live = entry.Externals, entry.Live
	for _, external := range entry.Externals {
		hub.remember(external)
	}
	return s
}

func (s *state) hub() *draft { return s.drafts[0] }

func (s *state) named(name string) *draft {
	if at := slices.IndexFunc(s.drafts, func(d *draft) bool { return d.cluster.Name == name }); at >= 0 {
		return s.drafts[at]
	}
	return nil
}

// ensure gives the draft of a name, and starts it if this is the first owner to reach it.
func (s *state) ensure(name string, hub *draft) *draft {
	if known := s.named(name); known != nil {
		return known
	}
	d := &draft{
		index: map[objectKey]*model.Object{}, byKind: map[string][]*model.Object{}, owners: map[objectKey]*model.Owner{}, apis: s.apis.of(name),
		cluster: &model.Cluster{Name: name, Path: s.entry.Path, Kube: s.entry.Kube, Fragment: s.entry.Fragment, Remote: hub != nil, Tables: s.entry.Tables},
	}
	if hub != nil {
		d.cluster.Hub = hub.cluster
	} else {
		d.cluster.Bootstrapped = s.entry.Bootstrapped
	}
	s.drafts = append(s.drafts, d)
	return d
}

// instance is the cluster's FluxInstance, or nil.
func (s *state) instance() *model.Object {
	if found := s.hub().byKind["FluxInstance"]; len(found) > 0 {
		return found[0]
	}
	if declared := s.entry.Declared; declared != nil && declared.Kind == "FluxInstance" {
		return declared
	}
	return nil
}

func (s *state) finish() []*model.Cluster {
	clusters := make([]*model.Cluster, len(s.drafts))
	for i, d := range s.drafts {
		d.cluster.Flux = s.flux
		clusters[i] = d.finish()
	}
	hub := clusters[0]
	if hub.CRDCount = max(hub.CRDCount, s.entry.CRDs); hub.Live != nil {
		hub.CRDCount = max(hub.CRDCount, hub.Live.CRDCount)
	}
	return clusters
}

// draft is a cluster while it is being rendered.
type draft struct {
	cluster *model.Cluster
	index   map[objectKey]*model.Object
	byKind  map[string][]*model.Object
	// owners are those that this cluster's controllers reconcile. A queued one is nil.
	owners map[objectKey]*model.Owner
	apis   *apiSet
	// makers is filled from unindexed only once an input is missing, which few renders meet.
	makers    *cluster.Index
	unindexed []*model.Object
	indexing  sync.Mutex
}

func (d *draft) add(object *model.Object) {
	d.cluster.Objects = append(d.cluster.Objects, object)
	d.remember(object)
}

// remember makes an object available to others. What Git holds wins over an external.
func (d *draft) remember(object *model.Object) {
	key := keyOf(object.Ref)
	if earlier := d.index[key]; earlier == nil || earlier.Owner == nil {
		d.index[key] = object
	}
	d.byKind[object.Kind], d.unindexed = append(d.byKind[object.Kind], object), append(d.unindexed, object)
	if object.Is("apiextensions.k8s.io", "CustomResourceDefinition") {
		var provider objectKey
		if object.Owner != nil {
			provider = keyOf(object.Owner.Ref)
		}
		d.apis.add(provider, manifest.ServedAPIs(object.Manifest))
	}
}

// find lists the objects that may be the one of a key, the likeliest first.
func (d *draft) find(key objectKey) []*model.Object {
	if object := d.index[key]; object != nil {
		return []*model.Object{object}
	}
	if !d.cluster.Fragment {
		return nil
	}
	// A fragment gets its namespaces from an overlay that is not there.
	return slices.DeleteFunc(slices.Clone(d.byKind[key.kind]), func(o *model.Object) bool { return o.Name != key.name })
}

// made looks an object up with what controllers make.
func (d *draft) made(key objectKey) cluster.Answer {
	d.indexing.Lock()
	defer d.indexing.Unlock()
	if d.makers == nil {
		d.makers = cluster.New(&model.Cluster{Tables: d.cluster.Tables})
	}
	for _, object := range d.unindexed {
		d.makers.Add(object)
	}
	d.unindexed = nil
	return d.makers.Lookup(cluster.ID{Group: key.group, Kind: key.kind, Namespace: key.namespace, Name: key.name})
}

// makersOf lists the objects from which a controller or a Job would make one.
func (d *draft) makersOf(key objectKey) []*model.Object {
	var makers []*model.Object
	for _, provider := range d.made(key).Providers {
		if provider.Made {
			makers = append(makers, provider.Object)
		}
	}
	return makers
}

// ofKind lists the objects of a kind in a namespace.
func (d *draft) ofKind(kind, namespace string) []*model.Object {
	return slices.DeleteFunc(slices.Clone(d.byKind[kind]), func(o *model.Object) bool { return o.Namespace != namespace })
}

func (d *draft) finish() *model.Cluster {
	clusterScoped := map[[2]string]bool{}
	for _, crd := range d.byKind["CustomResourceDefinition"] {
		spec := model.Map(crd.Manifest, "spec")
		clusterScoped[[2]string{model.Text(spec, "group"), model.Text(spec, "names", "kind")}] = model.Text(spec, "scope") == "Cluster"
	}
	d.cluster.CRDCount = len(clusterScoped)
	taken := map[string]int{}
	for _, object := range slices.Concat(d.cluster.Objects, d.cluster.Externals) {
		// The API server drops the namespace that kustomize stamps on kinds that it does not know.
		builtIn, _ := kube.Scope(object.Group(), object.Kind)
		if builtIn || clusterScoped[[2]string{object.Group(), object.Kind}] {
			if object.Namespace = ""; object.Template != "" {
				object.Manifest = withoutDefaultNamespace(object)
			}
		}
		if taken[object.ID()]++; taken[object.ID()] == 1 {
			object.Key = object.ID()
		} else {
			object.Key = fmt.Sprintf("%s#%d", object.ID(), taken[object.ID()])
		}
	}
	return d.cluster
}

// withoutDefaultNamespace takes back the release's namespace from a custom resource whose CRD has
// turned out to be cluster-scoped.
func withoutDefaultNamespace(object *model.Object) map[string]any {
	if _, builtIn := kube.Scope(object.Group(), object.Kind); builtIn {
		return object.Manifest
	}
	metadata := model.Clone(model.Map(object.Manifest, "metadata"))
	delete(metadata, "namespace")
	return model.Set(object.Manifest, model.PathOf("metadata"), metadata)
}

func manifestOf(object *model.Object) map[string]any {
	if object == nil {
		return nil
	}
	return object.Manifest
}
