package references_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
)

func annotated(document, annotations string) string {
	return strings.Replace(document, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

func TestWhatARunningClusterKeeps(t *testing.T) {
	var (
		web   = applied(needsSecret("login"))
		claim = applied(inNS("v1", "PersistentVolumeClaim", "a", "spec: {storageClassName: fast}"))
		class = applied(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}`)
		store = func(policy string) func(*ruletest.Cluster) {
			return applied(inNS("external-secrets.io/v1", "ExternalSecret", "login", "spec: {target: {creationPolicy: "+policy+"}}"))
		}
		unpruned = applied(annotated(secretNamed("login"), "kustomize.toolkit.fluxcd.io/prune: disabled"))
	)
	runReferenceCases(t, map[string]referenceCase{
		"an unpruned Secret":  {head: web, base: both(web, unpruned), want: says("warning takes Secret ns/login out of Git")},
		"an orphan":           {head: web, base: both(web, store("Orphan")), want: says("warning out of Git")},
		"an owned one":        {head: web, base: both(web, store("Owner")), want: says("error the change removes")},
		"a Certificate's":     {head: web, base: both(web, applied(inNS("cert-manager.io/v1", "Certificate", "a", "spec: {secretName: login}"))), want: says("warning out of Git")},
		"a bound claim":       {head: claim, base: both(claim, class), want: says("warning StorageClass fast out of Git")},
		"a new claim":         {head: claim, base: class, want: says("error the change removes StorageClass fast")},
		"one that was merged": {head: web, base: both(web, store("Merge")), want: says("info nothing in Git")},
		"left only to merge":  {head: both(web, store("Merge")), base: both(web, store("Merge"), applied(secretNamed("login"))), want: says("error the change removes")},
	})
}

func TestEditedName(t *testing.T) {
	var (
		reads = func(names ...string) func(*ruletest.Cluster) {
			return applied(webWith("envFrom: [{configMapRef: {name: " + strings.Join(names, "}}, {configMapRef: {name: ") + "}}]"))
		}
		settings = applied(inNS("v1", "ConfigMap", "settings", ""))
		vendor   = unrenderedRelease("vendor", "")
		base     = both(reads("settings"), settings, vendor)
		claim    = func(class string) func(*ruletest.Cluster) {
			return applied(inNS("v1", "PersistentVolumeClaim", "a", "spec: {storageClassName: "+class+"}"), `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}`)
		}
	)
	runReferenceCases(t, map[string]referenceCase{
		"beside an old gap":     {head: both(reads("options"), settings, vendor), base: base, want: says("error before the change it named ConfigMap ns/settings")},
		"to the gap's name":     {head: both(reads("vendor-env"), settings, vendor), base: base, want: says("unjudged")},
		"beside a new gap":      {head: both(reads("options"), settings, vendor), base: both(reads("settings"), settings), want: says("unjudged")},
		"an item put in front":  {head: both(reads("options", "settings"), settings, vendor), base: base, want: says("unjudged")},
		"it never resolved":     {head: reads("options"), base: reads("settings"), want: says("warning ns/options")},
		"to a platform's class": {head: claim("standard"), base: claim("fast"), want: says("warning StorageClass standard")},
	})
}

func TestNewNamespace(t *testing.T) {
	in := func(namespace string) func(*ruletest.Cluster) {
		return applied(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ` + namespace + `}}`)
	}
	made, mixed := in("ns"), both(in("ns"), in("by-hand"))
	runReferenceCases(t, map[string]referenceCase{
		"Git makes the others":  {head: both(made, in("billing")), base: made, want: says("error every other namespace")},
		"without a base":        {head: both(made, in("billing")), want: says("warning billing")},
		"Git makes only some":   {head: both(mixed, in("billing")), base: mixed, want: says("warning billing", "warning by-hand")},
		"a new gap may make it": {head: both(made, in("billing"), unrenderedRelease("tenants", "")), base: made, want: says("unjudged")},
		"a sibling has it": {
			head: both(in("default"), in("billing")), base: in("default"), want: says("error and not for this one"),
			sibling: applied(`{apiVersion: v1, kind: Namespace, metadata: {name: billing}}`),
		},
	})
}

func TestResourceLosesItsDefinition(t *testing.T) {
	var (
		crd      = applied(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.test}, spec: {group: example.test, names: {kind: Queue}}}`)
		operator = func(name string) func(*ruletest.Cluster) {
			return applied(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: ` + name + `}, rules: [{apiGroups: [example.test], resources: [queues/status], verbs: [patch]}]}`)
		}
		queue  = applied(inNS("example.test/v1", "Queue", "a", ""))
		vendor = unrenderedRelease("vendor", "")
	)
	runReferenceCases(t, map[string]referenceCase{
		"the CRD goes":           {head: queue, base: both(queue, crd), want: says("error removes CustomResourceDefinition queues.example.test")},
		"with its resources":     {head: applied(), base: both(queue, crd)},
		"into a new gap":         {head: both(queue, vendor), base: both(queue, crd)},
		"the operator goes":      {head: both(queue, crd), base: both(queue, crd, operator("a")), want: says("warning the operator for example.test")},
		"its role is renamed":    {head: both(queue, crd, operator("b")), base: both(queue, crd, operator("a"))},
		"only a sibling has it":  {head: queue, base: applied(), sibling: crd, want: says("warning only the cluster")},
		"the base used it too":   {head: queue, base: queue, sibling: crd},
		"a gap here may have it": {head: both(queue, vendor), base: vendor, sibling: crd, want: says("unjudged")},
		"no cluster has it":      {head: queue, base: applied(), sibling: applied()},
	})
}

func TestHooksOfARunningRelease(t *testing.T) {
	var (
		web = needsSecret("login")
		job = func(events string) string {
			return ruletest.Job("m", events, "", "containers: [{name: a, envFrom: [{secretRef: {name: login}}]}]")
		}
		login   = func(events string) string { return ruletest.Core("Secret", "login", events) }
		release = func(documents ...string) func(*ruletest.Cluster) { return ruletest.Released("", documents...) }
	)
	runReferenceCases(t, map[string]referenceCase{
		"a new hook for installs":  {head: release(web, login("pre-install")), base: release(), want: says("error the release is already installed")},
		"a new release":            {head: release(web, login("pre-install")), base: applied()},
		"an old hook":              {head: release(web, login("pre-install")), base: release(login("pre-install"))},
		"for upgrades too":         {head: release(web, login("pre-install,pre-upgrade")), base: release()},
		"an object turns into one": {head: release(web, login("pre-install")), base: release(web, login("")), want: says("error after an upgrade")},
		"a new object for a hook":  {head: release(job("pre-upgrade"), login("")), base: release(), want: says("error pre-upgrade hooks")},
		"only installs fail":       {head: release(job("pre-install"), login("")), base: release(login("")), want: says("warning a first install fails")},
	})
}

func TestMakersConditionsAndSubjects(t *testing.T) {
	const reflection = "reflector.v1.k8s.emberstack.com/reflection-auto-"
	var (
		web       = needsSecret("login")
		reflected = func(namespaces string) string {
			return annotated(elsewhere(secretNamed("login")), reflection+"enabled: 'true', "+reflection+"namespaces: '"+namespaces+"'")
		}
		vault = func(create string) string {
			return inNS("secrets.hashicorp.com/v1beta1", "VaultStaticSecret", "a", "spec: {destination: {name: login, create: "+create+"}}")
		}
		account = applied(inNS("v1", "ServiceAccount", "watcher", ""), ruletest.Workload("Deployment", "web", "serviceAccountName: watcher"))
		binding = func(subjects ...string) func(*ruletest.Cluster) {
			return applied(inNS("rbac.authorization.k8s.io/v1", "RoleBinding", "a", "subjects: [{kind: ServiceAccount, "+strings.Join(subjects, "}, {kind: ServiceAccount, ")+"}]"))
		}
	)
	runReferenceCases(t, map[string]referenceCase{
		"reflected here":         {head: applied(web, reflected("shop, n.*"))},
		"by any expression":      {head: applied(web, reflected("(a|ns)"))},
		"reflected elsewhere":    {head: applied(web, reflected("shop,team-.*")), want: says("warning to other namespaces only")},
		"Vault creates it":       {head: applied(web, vault("true"))},
		"Vault only fills it":    {head: applied(web, vault("false")), want: says("info login")},
		"a misspelt subject":     {head: both(account, binding("name: wacther")), want: says("warning did you mean ServiceAccount ns/watcher?")},
		"its namesake as well":   {head: both(account, binding("name: watcher, namespace: staging", "name: watcher"))},
		"an account of no one's": {head: both(account, binding("name: prometheus, namespace: monitoring"))},
	})
}
