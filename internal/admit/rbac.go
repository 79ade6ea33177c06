package admit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	clusterroles "k8s.io/kubernetes/pkg/registry/rbac/clusterrole/policybased"
	clusterbindings "k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding/policybased"
	roles "k8s.io/kubernetes/pkg/registry/rbac/role/policybased"
	rolebindings "k8s.io/kubernetes/pkg/registry/rbac/rolebinding/policybased"
	rbacrules "k8s.io/kubernetes/pkg/registry/rbac/validation"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// roleBook has the roles and bindings of one revision of a cluster, Kubernetes' own included.
type roleBook struct {
	*cluster.Index
	// roles has each role by "namespace/name". That of a ClusterRole starts with the slash.
	roles map[string]*rbacv1.ClusterRole
	// clusterRoles are those that an aggregated role can select.
	clusterRoles []*rbacv1.ClusterRole
	aggregated   once.Map[string, []rbacv1.PolicyRule]
	// grants has the bindings of each user and group.
	grants map[rbacv1.Subject][]grant
	// hidesSubjects is true where a placeholder hides whom a binding is for.
	hidesSubjects bool
}

// grant is a RoleBinding or, without a namespace, a ClusterRoleBinding.
type grant struct {
	*rbacv1.RoleBinding
	// object is nil for one of Kubernetes' own.
	object *model.Object
}

// newRoleBook needs the cluster's feature gates to be set, on which the built-in roles depend.
func newRoleBook(index *cluster.Index) *roleBook {
	b := &roleBook{Index: index, roles: map[string]*rbacv1.ClusterRole{}, grants: map[rbacv1.Subject][]grant{}}
	for _, role := range slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()) {
		b.roles["/"+role.Name] = &role
	}
	for namespace, builtIn := range bootstrappolicy.NamespaceRoles() {
		for _, role := range builtIn {
			b.roles[namespace+"/"+role.Name] = &rbacv1.ClusterRole{Rules: role.Rules}
		}
	}
	for _, binding := range bootstrappolicy.ClusterRoleBindings() {
		b.add(grant{RoleBinding: &rbacv1.RoleBinding{Subjects: binding.Subjects, RoleRef: binding.RoleRef}})
	}
	for _, object := range slices.Concat(b.OfKind(rbacv1.GroupName, "Role"), b.OfKind(rbacv1.GroupName, "ClusterRole")) {
		role, _ := decode.As[rbacv1.ClusterRole](object.Manifest)
		key := b.Canonical(cluster.IDOf(object.Ref)).Namespace + "/" + object.Name
		if other := b.roles[key]; other != nil { // The server restores its own, and either copy may be applied last.
			role.Rules = slices.Concat(role.Rules, other.Rules)
			role.AggregationRule = cmp.Or(role.AggregationRule, other.AggregationRule)
			role.Labels = labels.Merge(other.Labels, role.Labels)
		}
		b.roles[key] = &role
	}
	for key, role := range b.roles {
		if strings.HasPrefix(key, "/") {
			b.clusterRoles = append(b.clusterRoles, role)
		}
	}
	for _, object := range slices.Concat(b.OfKind(rbacv1.GroupName, "RoleBinding"), b.OfKind(rbacv1.GroupName, "ClusterRoleBinding")) {
		binding, _ := decode.As[rbacv1.RoleBinding](object.Manifest)
		binding.Namespace = b.Canonical(cluster.IDOf(object.Ref)).Namespace
		b.hidesSubjects = b.hidesSubjects || model.IsUnknown([]any{object.Manifest["subjects"], binding.Namespace})
		b.add(grant{&binding, object})
	}
	return b
}

func (b *roleBook) add(g grant) {
	for _, subject := range g.Subjects {
		key := rbacv1.Subject{Kind: subject.Kind, Name: subject.Name}
		if subject.Kind == rbacv1.ServiceAccountKind {
			key.Kind, key.Name = rbacv1.UserKind, serviceaccount.MakeUsername(cmp.Or(subject.Namespace, g.Namespace), subject.Name)
		}
		b.grants[key] = append(b.grants[key], g)
	}
}

func (b *roleBook) grantsOf(a account) []grant {
	all := slices.Clone(b.grants[rbacv1.Subject{Kind: rbacv1.UserKind, Name: a.Info().GetName()}])
	for _, group := range a.Info().GetGroups() {
		all = append(all, b.grants[rbacv1.Subject{Kind: rbacv1.GroupKind, Name: group}]...)
	}
	return all
}

// roleOf is the key of a binding's role.
func (g grant) roleOf() string {
	if g.RoleRef.Kind == "Role" {
		return g.Namespace + "/" + g.RoleRef.Name
	}
	return "/" + g.RoleRef.Name
}

// rulesOf does for an aggregated role what Kubernetes' controller does.
func (b *roleBook) rulesOf(key string) []rbacv1.PolicyRule {
	rules, _ := b.aggregated.Get(key, func() (rules []rbacv1.PolicyRule, _ error) {
		seen := map[*rbacv1.ClusterRole]bool{nil: true}
		for queue := []*rbacv1.ClusterRole{b.roles[key]}; len(queue) > 0; queue = queue[1:] {
			role := queue[0]
			if seen[role] {
				continue
			}
			seen[role] = true
			if role.AggregationRule == nil {
				rules = append(rules, role.Rules...)
			} else {
				queue = append(queue, b.selectedBy(role.AggregationRule)...)
			}
		}
		return rules, nil
	})
	return rules
}

func (b *roleBook) selectedBy(rule *rbacv1.AggregationRule) (selected []*rbacv1.ClusterRole) {
	for _, written := range rule.ClusterRoleSelectors {
		// A selector that does not parse is reported with its role.
		if selector, err := metav1.LabelSelectorAsSelector(&written); err == nil {
			for _, role := range b.clusterRoles {
				if selector.Matches(labels.Set(role.Labels)) {
					selected = append(selected, role)
				}
			}
		}
	}
	return selected
}

// rights are one account's bindings. They are the store from which Kubernetes' authoriser reads.
type rights struct {
	*roleBook
	account account
	held    []grant
	// open are API groups in which every aggregated role allows everything.
	open []string
	// isUnsettled is true where a placeholder may stand for a right of the account.
	isUnsettled bool
}

func (r rights) GetRole(_ context.Context, namespace, name string) (*rbacv1.Role, error) {
	if r.roles[namespace+"/"+name] == nil {
		return nil, apierrors.NewNotFound(rbacv1.Resource("roles"), name)
	}
	return &rbacv1.Role{Rules: r.rulesOf(namespace + "/" + name)}, nil
}

func (r rights) GetClusterRole(_ context.Context, name string) (*rbacv1.ClusterRole, error) {
	role, rules := r.roles["/"+name], r.rulesOf("/"+name)
	if role == nil {
		return nil, apierrors.NewNotFound(rbacv1.Resource("clusterroles"), name)
	}
	if role.AggregationRule != nil && len(r.open) > 0 {
		rules = append(slices.Clip(rules), rbacv1.PolicyRule{APIGroups: r.open, Resources: []string{"*"}, Verbs: []string{"*"}})
	}
	return &rbacv1.ClusterRole{Rules: rules}, nil
}

func (r rights) ListRoleBindings(_ context.Context, namespace string) (all []*rbacv1.RoleBinding, _ error) {
	for _, g := range r.held {
		if g.Namespace == namespace {
			all = append(all, g.RoleBinding)
		}
	}
	return all, nil
}

func (r rights) ListClusterRoleBindings(context.Context) (all []*rbacv1.ClusterRoleBinding, _ error) {
	for _, g := range r.held {
		if g.Namespace == "" {
			all = append(all, &rbacv1.ClusterRoleBinding{Subjects: g.Subjects, RoleRef: g.RoleRef})
		}
	}
	return all, nil
}

// allows asks the authoriser.
func (r rights) allows(ctx context.Context, verb string, t target) (bool, error) {
	decision, _, err := rbac.New(r, r, r, r).Authorize(ctx, authorizer.AttributesRecord{
		User: r.account.Info(), Verb: verb, ResourceRequest: true,
		APIGroup: t.Resource.Group, Resource: t.Resource.Resource, Namespace: t.Namespace, Name: t.Name,
	})
	return decision == authorizer.DecisionAllow, err
}

// writes reports whether the account may create or patch anything. Every account may ask about itself.
func (r rights) writes() bool {
	return slices.ContainsFunc(r.held, func(g grant) bool {
		return g.object != nil && slices.ContainsFunc(r.rulesOf(g.roleOf()), func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.Verbs, "create") || slices.Contains(rule.Verbs, "patch") || slices.Contains(rule.Verbs, "*")
		})
	})
}

// escalation is the server's refusal of a role or binding, in its internal form, that grants more than the account holds.
func (r rights) escalation(ctx context.Context, t target, object runtime.Object) error {
	authorize, resolve := rbac.New(r, r, r, r), rbacrules.NewDefaultRuleResolver(r, r, r, r)
	storage := map[string]rest.Creater{
		"Role":               roles.NewStorage(noStorage{}, authorize, resolve),
		"ClusterRole":        clusterroles.NewStorage(noStorage{}, authorize, resolve),
		"RoleBinding":        rolebindings.NewStorage(noStorage{}, authorize, resolve),
		"ClusterRoleBinding": clusterbindings.NewStorage(noStorage{}, authorize, resolve),
	}[t.GVK.Kind]
	ctx = apirequest.WithNamespace(apirequest.WithUser(ctx, r.account.Info()), t.Namespace)
	ctx = apirequest.WithRequestInfo(ctx, &apirequest.RequestInfo{
		IsResourceRequest: true, APIGroup: t.Resource.Group, Resource: t.Resource.Resource, Namespace: t.Namespace, Name: t.Name,
	})
	_, err := storage.Create(ctx, object, nil, nil)
	return err
}

// noStorage lies behind the server's check for escalation, and keeps nothing.
type noStorage struct{ rest.StandardStorage }

func (noStorage) Create(
	_ context.Context, object runtime.Object, _ rest.ValidateObjectFunc, _ *metav1.CreateOptions,
) (runtime.Object, error) {
	return object, nil
}
