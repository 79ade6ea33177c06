package admit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func bound(kind, name, role string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s, namespace: ns},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %s},
		subjects: [{kind: ServiceAccount, name: deployer, namespace: ns}]}`, kind, name, role)
}

func TestWhatAForbiddenRequestRestsOn(t *testing.T) {
	const node = `{apiVersion: v1, kind: Node, metadata: {name: a}}`
	account, settings := ruletest.Core("ServiceAccount", "deployer", ""), ruletest.Core("ConfigMap", "a", "")
	admin := bound("RoleBinding", "a", "admin")
	// tenant has the objects of the platform, and then those that the account applies.
	tenant := func(platform []string, own ...string) *ruletest.Cluster {
		c := ruletest.New(t)
		for _, document := range platform {
			c.Apply(c.Root, document)
		}
		ruletest.Kustomized("serviceAccountName: deployer", own...)(c)
		return c
	}
	hidden := func(c *ruletest.Cluster, spec string) *ruletest.Cluster {
		c.Release(c.Root, "vendor", spec).Rendered = false
		return c
	}
	// locked has the default account for tenants, and an owner with this spec.
	locked := func(spec string) *ruletest.Cluster {
		c := ruletest.New(t)
		c.Flux.DefaultAccounts = map[string]string{"kustomize-controller": "default"}
		c.Apply(c.Root, admin)
		ruletest.Kustomized(spec, settings)(c)
		return hidden(c, "")
	}
	remote := tenant([]string{account}, settings)
	remote.Remote = true
	for name, test := range map[string]struct {
		base, head *ruletest.Cluster
		want       string
	}{
		"bound":                     {nil, tenant([]string{account, admin}, settings), ""},
		"unbound":                   {nil, tenant([]string{account}, settings, node), "unbound"},
		"a remote cluster":          {nil, remote, ""},
		"an account made by hand":   {nil, tenant(nil, settings), "unbound outside"},
		"a role of the platform":    {nil, tenant([]string{account, bound("RoleBinding", "a", "vendor-editor")}, settings), "unbound outside"},
		"a misspelt role":           {nil, tenant([]string{account, bound("RoleBinding", "a", "admn")}, settings), "unbound"},
		"something unrendered":      {nil, hidden(tenant([]string{account}, settings), ""), "unbound unknown"},
		"the change takes it away":  {hidden(tenant([]string{account, admin}, settings), ""), hidden(tenant([]string{account}, settings), ""), "unbound"},
		"the change drops the name": {locked("serviceAccountName: deployer"), locked(""), "unbound"},
		"the change names another":  {locked("serviceAccountName: deployer"), locked("serviceAccountName: other"), "unbound unknown"},
		"it may move to a chart":    {tenant([]string{account, admin}, settings), hidden(tenant([]string{account}, settings), ""), "unbound unknown"},
		"its own unrendered chart":  {nil, hidden(tenant([]string{account, admin}, node), "serviceAccountName: deployer"), "apply"},
		"it binds itself higher":    {nil, tenant([]string{account, admin}, bound("RoleBinding", "b", "cluster-admin")), "grant"},
		"it keeps its own binding":  {nil, tenant([]string{account}, bound("ClusterRoleBinding", "b", "cluster-admin"), node), ""},
		"a kind installed outside":  {nil, tenant([]string{account, admin}, `{apiVersion: example.test/v1, kind: Queue, metadata: {name: a, namespace: ns}}`), "apply unknown"},
		"an operator may bind it": {nil, tenant([]string{account,
			`{apiVersion: example.test/v1, kind: Tenant, metadata: {name: a}, spec: {owner: "system:serviceaccount:ns:deployer"}}`}, settings), "unbound outside"},
	} {
		in := admit.Input{Head: test.head.Cluster}
		if test.base != nil {
			in.Base = test.base.Cluster
		}
		var got []string
		for _, forbidden := range check(t, admit.New(nil), in).Forbidden {
			got = append(got, forbidden.Reason)
			if forbidden.Unknown {
				got = append(got, "unknown")
			}
			for _, assumption := range forbidden.Assumes {
				got = append(got, string(assumption.Kind))
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %q", name, got, test.want)
		}
	}
}

func TestWhoLosesANodePort(t *testing.T) {
	// services takes each as "name port".
	services := func(each ...string) *model.Cluster {
		var documents []string
		for _, one := range each {
			name, port, _ := strings.Cut(one, " ")
			documents = append(documents, ruletest.InTeam("v1", "Service", name, `spec: {type: NodePort, ports: [
				{name: tcp, port: 53, nodePort: `+port+`}, {name: udp, port: 53, protocol: UDP, nodePort: `+port+`}]}`))
		}
		c := ruletest.New(t)
		ruletest.Kustomized("prune: true", documents...)(c)
		return c.Cluster
	}
	for name, test := range map[string]struct {
		base, head *model.Cluster
		want       string
	}{
		"two protocols of one Service": {nil, services("a 30053", "b 30054"), ""},
		"the later one":                {nil, services("a 30053", "b 30053"), "b"},
		"the one that is not running":  {services("b 30053"), services("a 30053", "b 30053"), "a"},
		"a new name":                   {services("a 30053"), services("b 30053"), "b"},
		"a port that is handed on":     {services("a 30053"), services("a 30054", "b 30053"), "b"},
	} {
		got := ""
		for _, fault := range check(t, admit.New(nil), admit.Input{Head: test.head, Base: test.base}).Faults {
			if fault.Kind == model.Duplicate {
				got = fault.Object.Name
			}
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
