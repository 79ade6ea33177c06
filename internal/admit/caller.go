package admit

import (
	"cmp"
	"slices"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// account is the service account that makes a request. It has no name where Git does not show it.
type account struct{ Namespace, Name string }

func (a account) known() bool { return a.Name != "" }

func (a account) String() string { return a.Namespace + "/" + a.Name }

func (a account) info() user.Info {
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(a.Namespace, a.Name),
		Groups: append(serviceaccount.MakeGroupNames(a.Namespace), user.AllAuthenticated),
	}
}

// fluxControllers names the controller of each kind of owner, which is also the name of its account.
var fluxControllers = map[string]string{
	"Kustomization": "kustomize-controller", "HelmRelease": "helm-controller", "ResourceSet": "flux-operator",
}

// callerOf is the account as which Flux applies an owner's objects: the one that the owner names, the
// default for tenants, or else the controller's own.
func (c *check) callerOf(owner *model.Owner) account { return c.callerIn(c.Head, owner) }

func (c *check) callerIn(revision *model.Cluster, owner *model.Owner) account {
	if owner == nil {
		return account{}
	}
	controller, name := fluxControllers[owner.Kind], model.Text(owner.Object.Manifest, "spec", "serviceAccountName")
	byDefault := revision.Flux.DefaultAccounts[controller]
	// A shard has flags of its own, and whatever applies a folder that no cluster reads may name an account.
	isOpen := c.Head.Fragment || byDefault != "" && cluster.Labels(owner.Object).Has("sharding.fluxcd.io/key")
	switch {
	case name == "" && (isOpen || c.Head.Remote):
		return account{}
	case name == "" && (byDefault == "" || owner.Synthetic):
		return account{c.fluxNamespace(), controller}
	case !cluster.Settled(owner.Namespace + cmp.Or(name, byDefault)):
		return account{}
	}
	return account{owner.Namespace, cmp.Or(name, byDefault)}
}

// findFluxNamespace is where the controllers run.
func (c *check) findFluxNamespace() string {
	hub := c.Index
	if c.Head.Hub != nil {
		hub = cluster.Of(c.Head.Hub)
	}
	for _, object := range slices.Concat(hub.OfKind("apps", "Deployment"), hub.OfKind(model.OperatorGroup, "FluxInstance")) {
		if object.Name == fluxControllers["Kustomization"] || object.Kind == "FluxInstance" {
			return object.Namespace
		}
	}
	return "flux-system"
}

// isTenant reports whether an account is known, and not one of Flux's own, which may do anything.
func (c *check) isTenant(a account) bool {
	for _, controller := range fluxControllers {
		if a == (account{c.fluxNamespace(), controller}) {
			return false
		}
	}
	return a.known()
}
