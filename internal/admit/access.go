package admit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// access judges what the accounts that Flux impersonates may do in one cluster.
type access struct {
	*check
	head, base func() *roleBook
	tenants    once.Map[account, rights]
	// granters are the custom resources from which an operator may make bindings.
	granters func() []*model.Object
}

// A need is a question to an account's rights. It answers with the action that they do not allow, or "".
type need func(rights) (string, error)

// accessLink asks whether the caller may apply each object, and whether each owner's account can work at all.
func (c *check) accessLink() link {
	impersonates := func(owner *model.Owner) bool { return c.isTenant(c.callerOf(owner)) }
	if c.Head.Remote || c.Head.Fragment || !slices.ContainsFunc(c.Head.Owners, impersonates) {
		return nil
	}
	a := &access{check: c, granters: sync.OnceValue(c.findGranters)}
	a.head = sync.OnceValue(func() *roleBook { return newRoleBook(c.Index) })
	a.base = sync.OnceValue(func() *roleBook { return newRoleBook(cluster.Of(c.Base)) })
	return func(ctx context.Context, r *request) error {
		if r.parent != nil || r.unsent {
			return nil
		}
		return emulate(c.Head.Kube.Minor, func() error {
			if owner := c.Owner(cluster.IDOf(r.object.Ref)); owner != nil && owner.Object == r.object && impersonates(owner) {
				if err := a.checkOwner(ctx, r, owner); err != nil {
					return err
				}
			}
			if !c.isTenant(r.User) {
				return nil
			}
			return a.checkObject(ctx, r)
		})
	}
}

func (a *access) rightsOf(ctx context.Context, who account) (rights, error) {
	return a.tenants.Get(who, func() (rights, error) {
		t := rights{roleBook: a.head(), account: who}
		var own []grant
		for _, g := range a.head().grantsOf(who) {
			if g.object != nil && a.callerOf(g.object.Owner) == who && !a.isUnchanged(g.object) {
				own = append(own, g)
			} else {
				t.held = append(t.held, g)
			}
		}
		// A binding that the account applies itself counts only if it may. Where it has no other, somebody
		// has applied the first by hand.
		given := t
		for _, g := range own {
			action, err := a.mayGrant(ctx, a.requestFor(g.object, nil))(given)
			if err != nil {
				return t, err
			}
			if action == "" || !given.writes() {
				t.held = append(t.held, g)
			}
		}
		t.isUnsettled = t.hidesSubjects || slices.ContainsFunc(t.held, func(g grant) bool {
			return g.object != nil && model.IsUnknown(fmt.Sprint(g.RoleRef, t.rulesOf(g.roleOf())))
		})
		return t, nil
	})
}

func (c *check) isUnchanged(object *model.Object) bool {
	return c.isCompared(object) && cluster.Pair{Before: c.change.Before(object), After: object}.Unchanged()
}

// checkOwner needs none of the owner's objects, so it also serves one that was not rendered.
func (a *access) checkOwner(ctx context.Context, r *request, owner *model.Owner) error {
	t, err := a.rightsOf(ctx, a.callerOf(owner))
	if err != nil {
		return err
	}
	at := writtenPart(model.PathOf("spec", "serviceAccountName"), r.Manifest)
	found := model.ForbiddenRequest{Object: r.object, Owner: owner, Path: at}
	switch {
	case owner.Release == nil && owner.Rendered && len(owner.Objects) == 0:
		return nil
	case !t.writes():
		found.Reason = "unbound"
		return a.judge(r, t, found, target{}, func(held rights) (string, error) {
			if held.writes() {
				return "", nil
			}
			return "apply anything", nil
		})
	case owner.Release == nil:
		return nil
	}
	namespace := cmp.Or(owner.Release.StorageNamespace, model.Text(r.Manifest, "spec", "storageNamespace"), owner.Namespace)
	secrets := target{Resource: corev1.SchemeGroupVersion.WithResource("secrets"), Namespace: namespace}
	found.Reason = "storage"
	return a.judge(r, t, found, secrets, mayAll(ctx, secrets, "list", "create", "update"))
}

func (a *access) checkObject(ctx context.Context, r *request) error {
	t, err := a.rightsOf(ctx, r.User)
	if err != nil || !t.writes() { // That is one finding, on the owner.
		return err
	}
	found := model.ForbiddenRequest{Object: r.object, Owner: r.object.Owner, Path: model.PathOf("kind"), Reason: "apply"}
	asked := r.target
	asked.Resource.Resource = t.pluralOf(asked)
	if r.object.Is("", "Namespace") { // The server reads its name as the request's namespace.
		asked.Namespace = r.Name
	}
	verbs, known := a.verbsFor(r), len(r.answers.Forbidden)
	if err := a.judge(r, t, found, asked, mayAll(ctx, asked, verbs...)); err != nil || len(r.answers.Forbidden) > known {
		return err
	}
	if r.Operation == admission.Create && !a.isShared(r.object) && !slices.Contains(verbs, "create") {
		// The account may patch the object, so somebody may have made it for the account.
		if a.change == nil {
			found.Assumes = assume(model.AssumesOutside, "the object does not exist yet; if it does, list it %s", inExternals)
		}
		if err := a.judge(r, t, found, asked, mayAll(ctx, asked, "create")); err != nil {
			return err
		}
	}
	if r.GVK.Group != rbacv1.GroupName {
		return nil
	}
	found.Reason, found.Path, found.Assumes = "grant", model.PathOf("rules"), nil
	if r.Manifest["roleRef"] != nil {
		found.Path = model.PathOf("roleRef", "name")
	}
	if a.isUnchanged(r.object) {
		found.Assumes = assume(model.AssumesNewCluster, "the cluster is new; a running object keeps what it grants")
	}
	return a.judge(r, t, found, asked, a.mayGrant(ctx, r))
}

// verbsFor lists the requests without which Flux or Helm cannot apply an object. A server-side apply is a patch,
// which also needs the right to create where the object is new.
func (a *access) verbsFor(r *request) []string {
	var verbs []string
	switch hook := r.object.Hook; {
	case hook != nil && (len(hook.DeletePolicies) == 0 || slices.Contains(hook.DeletePolicies, "before-hook-creation")):
		verbs = []string{"delete"}
	case hook == nil && !r.ByFlux && !r.object.FromCRDFolder:
		verbs = []string{"get"}
	}
	switch {
	case r.ByFlux || r.method == model.HelmServerSide || r.old != nil && !a.isUnchanged(r.object):
		return append(verbs, "patch")
	case r.old == nil:
		return append(verbs, "create")
	}
	return verbs
}

func mayAll(ctx context.Context, t target, verbs ...string) need {
	return func(held rights) (string, error) {
		var lacking []string
		for _, verb := range verbs {
			if allowed, err := held.allows(ctx, verb, t); err != nil {
				return "", err
			} else if !allowed {
				lacking = append(lacking, verb)
			}
		}
		switch what := strings.Join(lacking, " or ") + " " + t.Resource.GroupResource().String(); {
		case lacking == nil:
			return "", nil
		case t.Namespace == "":
			return what + " at the cluster's scope", nil
		default:
			return what + " in namespace " + t.Namespace, nil
		}
	}
}

// mayGrant runs the check for escalation. It passes an object that does not decode, which validation reports.
func (a *access) mayGrant(ctx context.Context, r *request) need {
	return func(held rights) (string, error) {
		k, err := a.compiled.builtIn(r.GVK)
		if err != nil && !errors.Is(err, errNoSchema) {
			return "", err
		}
		if k == nil || r.Pending.In([]any{r.Manifest["rules"], r.Manifest["roleRef"]}) {
			return "", nil
		}
		object, err := k.decode(inspect(k.fields, r.sent).clean)
		if err != nil {
			return "", unlessUndecodable(err)
		}
		switch refusal := held.escalation(ctx, r.target, object); {
		case apierrors.IsNotFound(refusal):
			return "bind the role " + model.Text(r.Manifest, "roleRef", "name") + ", which does not exist", nil
		case apierrors.IsForbidden(refusal):
			text, _, _ := strings.Cut(refusal.Error(), "; resolution errors")
			rules := strings.Split(text, "\n")[1:]
			if len(rules) == 0 {
				return "set an aggregationRule, which takes every right", nil
			}
			return "grant rights that it does not hold, such as " + rules[0], nil
		}
		return "", nil // The server also refuses a roleRef of another kind, as validation does.
	}
}

// pluralOf takes the resource of a kind whose CRD is not at hand from the account's rules, where one is like it.
func (r rights) pluralOf(t target) string {
	if !strings.Contains(t.GVK.Group, ".") || r.Definitions(t.GVK.GroupKind()) != nil {
		return t.Resource.Resource
	}
	kind := strings.ToLower(t.GVK.Kind)
	plurals := []string{kind, kind + "s", kind + "es"}
	for _, g := range r.held {
		for _, rule := range r.rulesOf(g.roleOf()) {
			for _, resource := range rule.Resources {
				if slices.Contains(plurals, resource) && slices.Contains(rule.APIGroups, t.GVK.Group) {
					return resource
				}
			}
		}
	}
	return t.Resource.Resource
}

// judge adds a finding where a tenant's rights do not meet a need, with all that could give it the right unseen.
func (a *access) judge(r *request, t rights, found model.ForbiddenRequest, asked target, needs need) (err error) {
	if found.Action, err = needs(t); found.Action == "" || err != nil {
		return err
	}
	found.Account, found.Meant = t.account.String(), a.meantBy(t.account)
	widened := t
	widened.open = a.openGroups(r)
	left, err := needs(widened)
	if err != nil {
		return err
	}
	hiders := a.hiders(t.account, asked.Namespace)
	isLost, err := a.isLost(t, found.Owner, needs, hiders)
	_, scopeKnown := a.Scope(asked.GVK.GroupKind())
	switch {
	case isLost:
	case left == "" || len(hiders) > 0 || t.isUnsettled || model.IsUnknown(asked.Namespace) || a.bindsUnseenRole(r, found),
		found.Reason == "apply" && !scopeKnown && asked.Namespace == "":
		found.Unknown = true
	case found.Meant == "":
		found.Assumes = slices.Concat(found.Assumes, a.assumesNoOtherGrant(t))
	}
	r.answers.Forbidden = append(r.answers.Forbidden, found)
	return err
}

// isLost reports whether the change takes a right away from an owner, and leaves alone all that is unrendered.
// It may take the right from the account, or drop or mistype the account's name.
func (a *access) isLost(t rights, owner *model.Owner, needs need, hiders []*model.Owner) (bool, error) {
	if a.change == nil || t.isUnsettled || a.change.BaseOwner(owner.ID()) == nil {
		return false, nil
	}
	if slices.ContainsFunc(hiders, func(hider *model.Owner) bool {
		old := a.change.BaseOwner(hider.ID())
		return old == nil || old.Rendered || !a.isUnchanged(hider.Object)
	}) {
		return false, nil
	}
	was := a.callerIn(a.Base, a.change.BaseOwner(owner.ID()))
	isNamed := model.Text(owner.Object.Manifest, "spec", "serviceAccountName") != ""
	switch {
	case !was.Known() || was != t.account && isNamed && !model.IsTypo(was.Name, t.account.Name):
		return false, nil
	case !a.isTenant(was):
		return true, nil
	}
	action, err := needs(rights{roleBook: a.base(), account: was, held: a.base().grantsOf(was)})
	return action == "", err
}

// hiders lists the unrendered owners that could hold a binding or role for an account. Those that act as the
// account cannot give it more than it has.
func (a *access) hiders(who account, namespace string) []*model.Owner {
	all := slices.Clone(a.Hiders(cluster.ID{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}))
	return slices.DeleteFunc(all, func(owner *model.Owner) bool {
		caller := a.callerOf(owner)
		if owner.Rendered || caller == who {
			return true
		}
		// Another tenant binds only where it may.
		mayBind := func(g grant) bool {
			return g.object != nil && (g.Namespace == "" || g.Namespace == namespace || g.Namespace == who.Namespace)
		}
		return a.isTenant(caller) && !slices.ContainsFunc(a.head().grantsOf(caller), mayBind)
	})
}

// openGroups lists the API groups of a request whose CRDs are not in Git. Whatever installs those often adds
// its kinds to the aggregated roles, as Flux does.
func (a *access) openGroups(r *request) (open []string) {
	groups := []any{r.GVK.Group}
	for _, rule := range model.List(r.Manifest, "rules") {
		groups = append(groups, model.List(rule, "apiGroups")...)
	}
	for _, entry := range groups {
		group := model.Text(entry)
		isDefined := slices.ContainsFunc(a.CRDs(), func(crd *model.Object) bool {
			return !a.IsExternal(crd) && cluster.DefinedKind(crd.Manifest).Group == group
		})
		isBuiltIn := !strings.Contains(group, ".") || scheme().IsGroupRegistered(group) || extensions().IsGroupRegistered(group)
		if !isDefined && !isBuiltIn {
			open = append(open, group)
		}
	}
	return open
}

// bindsUnseenRole reports whether a binding is for a ClusterRole that the cluster may bring along.
func (a *access) bindsUnseenRole(r *request, found model.ForbiddenRequest) bool {
	role := model.Map(r.Manifest, "roleRef")
	return found.Reason == "grant" && role["kind"] == "ClusterRole" && a.head().roles["/"+model.Text(role, "name")] == nil
}

func (c *check) exists(who account) bool {
	id := cluster.ID{Kind: rbacv1.ServiceAccountKind, Namespace: who.Namespace, Name: who.Name}
	return c.Lookup(id).Presence == cluster.Present
}

// meantBy names an account of which a missing one's name is a typo, or gives "".
func (c *check) meantBy(who account) string {
	for _, other := range c.Neighbours(schema.GroupKind{Kind: rbacv1.ServiceAccountKind}, who.Namespace) {
		if model.IsTypo(who.Name, other.ID.Name) && !c.exists(who) {
			return other.ID.Name
		}
	}
	return ""
}

// assumesNoOtherGrant names a sign that the account gets rights outside Git.
func (a *access) assumesNoOtherGrant(t rights) []model.Assumption {
	who := t.account
	if !a.exists(who) {
		return assume(model.AssumesOutside, "nothing outside Git binds %s; if something does, list the binding %s", who, inExternals)
	}
	for _, g := range t.held {
		isMeant := func(role *rbacv1.ClusterRole) bool { return model.IsTypo(g.RoleRef.Name, role.Name) }
		if g.RoleRef.Kind == "ClusterRole" && t.roles[g.roleOf()] == nil && !slices.ContainsFunc(t.clusterRoles, isMeant) {
			return assume(model.AssumesOutside, "the ClusterRole %s does not exist; if it does, list it %s", g.RoleRef.Name, inExternals)
		}
	}
	for _, granter := range a.granters() {
		body := model.Without(granter.Manifest, "metadata")
		if model.Mentions(body, who.Name) && (granter.Namespace == who.Namespace || model.Mentions(body, who.Namespace)) {
			return assume(model.AssumesOutside, "no operator makes a binding for the account from %s", granter)
		}
	}
	return nil
}

// findGranters lists the custom resources that name an account in the way that a binding does.
func (c *check) findGranters() []*model.Object {
	return slices.DeleteFunc(slices.Clone(c.Head.Objects), func(object *model.Object) bool {
		group := object.Group()
		if !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") || cluster.IsFluxGroup(group) {
			return true
		}
		return !hasLeaf(object.Manifest, func(leaf any) bool {
			return leaf == rbacv1.ServiceAccountKind || strings.HasPrefix(model.Text(leaf), "system:serviceaccount")
		})
	})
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
		return account{Namespace: c.fluxNamespace(), Name: controller}
	case !cluster.Settled(owner.Namespace + cmp.Or(name, byDefault)):
		return account{}
	}
	return account{Namespace: owner.Namespace, Name: cmp.Or(name, byDefault)}
}

// findFluxNamespace is where the controllers run.
func (c *check) findFluxNamespace() string {
	hub := c.Index
	if c.Head.Hub != nil {
		hub = cluster.Of(c.Head.Hub)
	}
	candidates := slices.Concat(hub.OfKind("apps", "Deployment"), hub.OfKind(model.OperatorGroup, "FluxInstance"))
	for _, object := range candidates {
		if object.Name == fluxControllers["Kustomization"] || object.Kind == "FluxInstance" {
			return object.Namespace
		}
	}
	return "flux-system"
}

// isTenant reports whether an account is known, and not one of Flux's own, which may do anything.
func (c *check) isTenant(a account) bool {
	for _, controller := range fluxControllers {
		if a == (account{Namespace: c.fluxNamespace(), Name: controller}) {
			return false
		}
	}
	return a.Known()
}
