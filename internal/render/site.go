package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// objectKey is an object's identity in one cluster, whatever its version.
type objectKey struct{ group, kind, namespace, name string }

func keyOf(ref model.Ref) objectKey { return objectKey{ref.Group(), ref.Kind, ref.Namespace, ref.Name} }

func (k objectKey) ref() model.Ref {
	return model.Ref{Kind: k.kind, Namespace: k.namespace, Name: k.name}
}

type siteKey struct {
	site string
	objectKey
}

// site is a cluster while it is being rendered.
type site struct {
	name    string
	cluster *model.Cluster
	index   map[objectKey]*model.Object
	byKind  map[string][]*model.Object
	// owners are those that this cluster's controllers reconcile. A queued one is nil.
	owners map[objectKey]*model.Owner
	// rendered are the owners whose objects it holds.
	rendered map[*model.Owner]bool
	apis     *apiSet
}

func (p *pass) newSite(name string, hub *site) *site {
	s := &site{
		name: name, index: map[objectKey]*model.Object{}, byKind: map[string][]*model.Object{}, owners: map[objectKey]*model.Owner{},
		rendered: map[*model.Owner]bool{},
		cluster:  &model.Cluster{Name: name, Path: p.Path, Kube: p.Kube, Fragment: p.Fragment, Remote: hub != nil},
	}
	if hub != nil {
		s.cluster.Hub = hub.cluster
	}
	s.apis = p.apisOf(name)
	p.sites = append(p.sites, s)
	return s
}

func (p *pass) site(name string) *site {
	if at := slices.IndexFunc(p.sites, func(s *site) bool { return s.name == name }); at >= 0 {
		return p.sites[at]
	}
	return nil
}

// targetName names the cluster in which a task's objects land.
func (t *task) targetName() string {
	kubeConfig := model.Map(t.object.Manifest, "spec", "kubeConfig")
	name := cmp.Or(model.Text(kubeConfig, "secretRef", "name"), model.Text(kubeConfig, "configMapRef", "name"))
	if name == "" {
		return t.home.name
	}
	return t.home.name + "/" + t.object.Namespace + "/" + name
}

func (p *pass) siteFor(t *task) *site {
	if known := p.site(t.targetName()); known != nil {
		return known
	}
	return p.newSite(t.targetName(), t.home)
}

func (s *site) add(object *model.Object, from *task) {
	s.cluster.Objects = append(s.cluster.Objects, object)
	s.remember(object, from)
}

// remember makes an object available to others. What Git holds wins over an external.
func (s *site) remember(object *model.Object, from *task) {
	key := keyOf(object.Ref)
	if earlier := s.index[key]; earlier == nil || earlier.Owner == nil {
		s.index[key] = object
	}
	s.byKind[object.Kind] = append(s.byKind[object.Kind], object)
	if manifest.IsCRD(object.Manifest) {
		var provider objectKey
		if from != nil {
			provider = keyOf(from.owner.Ref)
		}
		s.apis.add(provider, manifest.ServedAPIs(object.Manifest))
	}
}

// current gives the object that this site holds in the place of one from an earlier render.
func (s *site) current(object *model.Object) *model.Object {
	if object.Owner == nil || s.rendered[object.Owner] {
		return object
	}
	return cmp.Or(s.index[keyOf(object.Ref)], object)
}

// ofKind lists the objects of a kind in a namespace.
func (s *site) ofKind(kind, namespace string) []*model.Object {
	return slices.DeleteFunc(slices.Clone(s.byKind[kind]), func(o *model.Object) bool { return o.Namespace != namespace })
}

func (s *site) finish() *model.Cluster {
	clusterScoped := map[[2]string]bool{}
	for _, crd := range s.byKind["CustomResourceDefinition"] {
		spec := model.Map(crd.Manifest, "spec")
		clusterScoped[[2]string{model.Text(spec, "group"), model.Text(spec, "names", "kind")}] = model.Text(spec, "scope") == "Cluster"
	}
	s.cluster.CRDCount = len(clusterScoped)
	taken := map[string]int{}
	for _, object := range slices.Concat(s.cluster.Objects, s.cluster.Externals) {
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
	return s.cluster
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
