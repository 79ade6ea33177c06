package render

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

type clusterKey struct {
	cluster string
	key     cluster.ID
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
	s.ensure(entry.Name, nil)
	return s
}

func (s *state) hub() *draft { return s.drafts[0] }

func (s *state) named(name string) *draft {
	if at := slices.IndexFunc(s.drafts, func(d *draft) bool { return d.Cluster.Name == name }); at >= 0 {
		return s.drafts[at]
	}
	return nil
}

// ensure gives the draft of a name, and starts it if this is the first owner to reach it.
func (s *state) ensure(name string, hub *draft) *draft {
	if known := s.named(name); known != nil {
		return known
	}
	entry := s.entry
	started := &model.Cluster{Name: name, Path: entry.Path, Kube: entry.Kube, Fragment: entry.Fragment, Tables: entry.Tables}
	started.StandIns = entry.Variables
	if hub != nil {
		started.Remote, started.Hub = true, hub.Cluster
	} else {
		started.Bootstrapped, started.Externals, started.Live = entry.Bootstrapped, entry.Externals, entry.Live
		started.Guessed = entry.Guessed
	}
	d := &draft{Index: cluster.New(started), owners: map[cluster.ID]*model.Owner{}, apis: s.apis.of(name)}
	for _, crd := range d.CRDs() {
		d.apis.add(cluster.ID{}, manifest.ServedAPIs(crd.Manifest))
	}
	s.drafts = append(s.drafts, d)
	return d
}

// instance is the cluster's FluxInstance, or nil.
func (s *state) instance() *model.Object {
	if found := s.hub().OfKind(model.OperatorGroup, "FluxInstance"); len(found) > 0 {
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
		d.Cluster.Flux = s.flux
		clusters[i] = d.finish()
	}
	hub := clusters[0]
	hub.CRDCount = max(hub.CRDCount, s.entry.CRDs)
	if hub.Live != nil {
		hub.CRDCount = max(hub.CRDCount, hub.Live.CRDCount)
	}
	return clusters
}

// draft is a cluster while it is being rendered.
type draft struct {
	*cluster.Index
	// owners are those that this cluster's controllers reconcile. A queued one is nil.
	owners map[cluster.ID]*model.Owner
	apis   *apiSet
}

func (d *draft) add(object *model.Object) {
	d.Add(object)
	if cluster.IsCRD(object.Ref) {
		d.apis.add(cluster.IDOf(object.Owner.Ref), manifest.ServedAPIs(object.Manifest))
	}
}

// find lists the objects that may be the one of a key, the likeliest first.
func (d *draft) find(key cluster.ID) []*model.Object {
	if object := d.Get(key); object != nil {
		return []*model.Object{object}
	}
	if !d.Cluster.Fragment {
		return nil
	}
	// A fragment gets its namespaces from an overlay that is not there.
	ofKind := slices.Clone(d.OfKind(key.Group, key.Kind))
	return slices.DeleteFunc(ofKind, func(o *model.Object) bool { return o.Name != key.Name })
}

// makersOf lists the objects from which a controller or a Job would make one.
func (d *draft) makersOf(key cluster.ID) []*model.Object {
	var makers []*model.Object
	for _, provider := range d.Provided(key).Providers {
		if provider.Made {
			makers = append(makers, provider.Object)
		}
	}
	return makers
}

func (d *draft) ofKindIn(group, kind, namespace string) []*model.Object {
	ofKind := slices.Clone(d.OfKind(group, kind))
	return slices.DeleteFunc(ofKind, func(o *model.Object) bool { return o.Namespace != namespace })
}

// finish gives each object its final namespace and key, and indexes it under them for the later stages.
func (d *draft) finish() *model.Cluster {
	d.Cluster.CRDCount = d.DefinedKinds()
	taken := map[string]int{}
	for _, object := range slices.Concat(d.Cluster.Objects, d.Cluster.Externals) {
		// The API server drops the namespace that kustomize stamps on kinds that it does not know.
		if clusterScoped, _ := d.DeclaredScope(cluster.IDOf(object.Ref).GroupKind()); clusterScoped {
			object.Namespace = ""
			if object.Template != "" {
				object.Manifest = withoutDefaultNamespace(object)
			}
		}
		object.Key = object.ID()
		taken[object.Key]++
		if copies := taken[object.Key]; copies > 1 {
			object.Key = fmt.Sprintf("%s#%d", object.Key, copies)
		}
	}
	d.Cluster.Index = cluster.New(d.Cluster)
	return d.Cluster
}

// withoutDefaultNamespace takes back the release's namespace from a custom resource whose CRD has
// turned out to be cluster-scoped.
func withoutDefaultNamespace(object *model.Object) map[string]any {
	if _, builtIn := kube.Scope(object.Group(), object.Kind); builtIn {
		return object.Manifest
	}
	metadata := model.Without(model.Map(object.Manifest, "metadata"), "namespace")
	return model.Set(object.Manifest, model.PathOf("metadata"), metadata)
}

func manifestOf(object *model.Object) map[string]any {
	if object == nil {
		return nil
	}
	return object.Manifest
}

// apiSet is what one cluster serves.
type apiSet struct {
	mu sync.Mutex
	// builtIn is sorted.
	builtIn []string
	// providers has, for each API of a CRD, the owners that bring it.
	providers map[string][]cluster.ID
}

// apiCatalog has each cluster's APIs. They only grow, so that passes come to an end.
type apiCatalog struct {
	entry *Entry
	mu    sync.Mutex
	sets  map[string]*apiSet
}

// of may be called during a wave, for a remote cluster that has no draft yet.
func (c *apiCatalog) of(name string) *apiSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sets[name] == nil {
		builtIn := kube.APIs(c.entry.Kube.Minor)
		if live := c.entry.Live; name == c.entry.Name && live != nil && len(live.APIs) > 0 {
			builtIn = slices.Sorted(slices.Values(live.APIs))
		}
		c.sets[name] = &apiSet{builtIn: builtIn, providers: map[string][]cluster.ID{}}
	}
	return c.sets[name]
}

func (s *apiSet) add(provider cluster.ID, apis []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, api := range apis {
		if !slices.Contains(s.providers[api], provider) {
			s.providers[api] = append(s.providers[api], provider)
		}
	}
}

// apiView is the set as one release sees it before its install: without its own CRDs. It notes the
// answers that further CRDs would change.
type apiView struct {
	set     *apiSet
	release cluster.ID
	// flux is what Flux serves, whether or not Git holds its CRDs.
	flux   []string
	missed map[string]bool
	listed int
}

// fluxAPIs lists the versions and kinds that the controllers serve without which no release is installed.
func fluxAPIs(flux model.Version) (apis []string) {
	for _, api := range fluxapi.Served(flux) {
		if fluxKinds[path.Dir(path.Dir(api))] != nil {
			apis = append(apis, api, path.Dir(api))
		}
	}
	return apis
}

// Has implements helm.APIs.
func (v *apiView) Has(api string) bool {
	v.set.mu.Lock()
	defer v.set.mu.Unlock()
	served := v.serves(api)
	if !served {
		v.missed[api] = true
	}
	return served
}

// All implements helm.APIs.
func (v *apiView) All() []string {
	v.set.mu.Lock()
	defer v.set.mu.Unlock()
	all := v.list()
	v.listed = len(all)
	return all
}

func (v *apiView) stale() bool {
	v.set.mu.Lock()
	defer v.set.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Keys(v.missed)), v.serves) || v.listed > 0 && v.listed != len(v.list())
}

func (v *apiView) serves(api string) bool {
	_, builtIn := slices.BinarySearch(v.set.builtIn, api)
	return builtIn || slices.Contains(v.flux, api) ||
		slices.ContainsFunc(v.set.providers[api], func(provider cluster.ID) bool { return provider != v.release })
}

func (v *apiView) list() []string {
	all := slices.Concat(v.set.builtIn, v.flux)
	for api := range v.set.providers {
		if v.serves(api) {
			all = append(all, api)
		}
	}
	return model.Sorted(all)
}
