package render

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// draft is a cluster while it is being rendered.
type draft struct {
	*cluster.Index
	// owners are those that this cluster's controllers reconcile. A queued one is nil.
	owners map[cluster.ID]*model.Owner
}

func (p *pass) hub() *draft { return p.drafts[0] }

func (p *pass) named(name string) *draft {
	if at := slices.IndexFunc(p.drafts, func(d *draft) bool { return d.Cluster.Name == name }); at >= 0 {
		return p.drafts[at]
	}
	return nil
}

// ensure gives the draft of a name, and starts it if this is the first owner to reach it.
func (p *pass) ensure(name string, hub *draft) *draft {
	if known := p.named(name); known != nil {
		return known
	}
	e := &p.entry
	started := &model.Cluster{
		Name: name, Path: e.Path, Kube: e.Kube, Fragment: e.Fragment, Tables: e.Tables, StandIns: e.Variables,
	}
	if hub != nil {
		started.Remote, started.Hub = true, hub.Cluster
	} else {
		started.Bootstrapped, started.Externals, started.Live = e.Bootstrapped, e.Externals, e.Live
		started.Guessed, started.CRDCount = e.Guessed, e.CRDs
	}
	d := &draft{Index: cluster.New(started), owners: map[cluster.ID]*model.Owner{}}
	for _, crd := range d.CRDs() {
		p.apis.add(name, cluster.ID{}, crd)
	}
	p.drafts = append(p.drafts, d)
	return d
}

func (p *pass) add(to *draft, object *model.Object) {
	to.Add(object)
	if cluster.IsCRD(object.Ref) {
		p.apis.add(to.Cluster.Name, cluster.IDOf(object.Owner.Ref), object)
	}
}

// instance is the cluster's FluxInstance, or nil.
func (p *pass) instance() *model.Object {
	if found := p.hub().OfKind(model.OperatorGroup, "FluxInstance"); len(found) > 0 {
		return found[0]
	}
	if declared := p.entry.Declared; declared != nil && declared.Kind == "FluxInstance" {
		return declared
	}
	return nil
}

// where lists the objects of a kind that pass a test.
func (d *draft) where(group, kind string, passes func(*model.Object) bool) []*model.Object {
	return slices.DeleteFunc(slices.Clone(d.OfKind(group, kind)), func(o *model.Object) bool { return !passes(o) })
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
	return d.where(key.Group, key.Kind, func(o *model.Object) bool { return o.Name == key.Name })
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

// finish gives each object its final namespace and key, and indexes it under them for the later stages.
func (d *draft) finish() *model.Cluster {
	d.Cluster.CRDCount = max(d.Cluster.CRDCount, d.DefinedKinds())
	if live := d.Cluster.Live; live != nil {
		d.Cluster.CRDCount = max(d.Cluster.CRDCount, live.CRDCount)
	}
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

// apiCatalog is what the clusters of one entry serve.
type apiCatalog struct {
	// builtIn and live are sorted. live are those of the entry's snapshot.
	builtIn, live []string
	// providers has, for each API of a CRD, the owners that bring it. It only grows, so that passes come to an
	// end, and never during a wave.
	providers map[clusterAPI][]cluster.ID
}

type clusterAPI struct{ cluster, api string }

func newAPICatalog(entry Entry) *apiCatalog {
	c := &apiCatalog{builtIn: kube.APIs(entry.Kube.Minor), providers: map[clusterAPI][]cluster.ID{}}
	if entry.Live != nil {
		c.live = model.Sorted(entry.Live.APIs)
	}
	return c
}

func (c *apiCatalog) add(name string, provider cluster.ID, crd *model.Object) {
	for _, api := range manifest.ServedAPIs(crd.Manifest) {
		if at := (clusterAPI{name, api}); !slices.Contains(c.providers[at], provider) {
			c.providers[at] = append(c.providers[at], provider)
		}
	}
}

// apiView is what a cluster serves as one release sees it before its install: without its own CRDs. It notes the
// answers that further CRDs would change.
type apiView struct {
	// apiCatalog is a copy whose builtIn are those of the cluster.
	apiCatalog
	cluster string
	release cluster.ID
	// flux is what Flux serves, whether or not Git holds its CRDs.
	flux []string

	mu     sync.Mutex
	missed map[string]bool
	listed int
}

// servedAPIs gives what the cluster in which a release lands serves.
func (t *task) servedAPIs(flux model.Version) *apiView {
	v := &apiView{
		apiCatalog: *t.apis, cluster: t.targetName(), release: cluster.IDOf(t.object.Ref), missed: map[string]bool{},
	}
	if v.cluster == t.entry.Name {
		if len(v.live) > 0 {
			v.builtIn = v.live
		}
		// No release is installed without the controllers of these groups.
		for _, api := range fluxapi.Served(flux) {
			if fluxKinds[path.Dir(path.Dir(api))] != nil {
				v.flux = append(v.flux, api, path.Dir(api))
			}
		}
	}
	t.assumptions = append(t.assumptions, func(*pass) bool { return !v.stale() })
	return v
}

// Has implements helm.APIs.
func (v *apiView) Has(api string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	served := v.serves(api)
	if !served {
		v.missed[api] = true
	}
	return served
}

// All implements helm.APIs.
func (v *apiView) All() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	all := v.list()
	v.listed = len(all)
	return all
}

// stale must not be called during a wave.
func (v *apiView) stale() bool {
	return slices.ContainsFunc(model.SortedKeys(v.missed), v.serves) || v.listed > 0 && v.listed != len(v.list())
}

func (v *apiView) serves(api string) bool {
	_, builtIn := slices.BinarySearch(v.builtIn, api)
	return builtIn || slices.Contains(v.flux, api) ||
		slices.ContainsFunc(v.providers[clusterAPI{v.cluster, api}], func(id cluster.ID) bool { return id != v.release })
}

func (v *apiView) list() []string {
	all := slices.Concat(v.builtIn, v.flux)
	for at := range v.providers {
		if at.cluster == v.cluster && v.serves(at.api) {
			all = append(all, at.api)
		}
	}
	return model.Sorted(all)
}
