package render

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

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
