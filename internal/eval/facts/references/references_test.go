package references_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

// referenceCase is a cluster with the namespace ns. Want has each finding of the rules about references
// as its severity and a part of its message, or "unjudged" where there is none and a check is counted.
type referenceCase struct {
	head, base, sibling func(*ruletest.Cluster)
	want                []string
}

func applied(documents ...string) func(*ruletest.Cluster) {
	return func(c *ruletest.Cluster) {
		for _, document := range documents {
			c.Apply(c.Root, document)
		}
	}
}

func both(builds ...func(*ruletest.Cluster)) func(*ruletest.Cluster) {
	return func(c *ruletest.Cluster) {
		for _, build := range builds {
			build(c)
		}
	}
}

func unrenderedRelease(name, spec string) func(*ruletest.Cluster) {
	return func(c *ruletest.Cluster) { c.Release(c.Root, name, spec).Rendered = false }
}

func inNS(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: ns}, %s}`, apiVersion, kind, name, rest)
}

func elsewhere(document string) string {
	return strings.Replace(document, "namespace: ns", "namespace: default", 1)
}

func runReferenceCases(t *testing.T, cases map[string]referenceCase) {
	t.Helper()
	engine, err := eval.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	rules := []string{"reference-unresolved", "route-unresolved", "selector-matches-nothing", "dependency-unresolved", "hook-needs-later-object"}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			built := func(build func(*ruletest.Cluster)) *model.Cluster {
				if build == nil {
					return nil
				}
				c := ruletest.New(t)
				c.Root.Object.Manifest["spec"] = map[string]any{"prune": true}
				c.Apply(c.Root, `{apiVersion: v1, kind: Namespace, metadata: {name: ns}}`)
				build(c)
				c.Link()
				return c.Cluster
			}
			request := eval.Request{Cluster: built(test.head), Base: built(test.base)}
			if test.sibling != nil {
				request.Siblings = func(context.Context) iter.Seq2[*model.Cluster, error] {
					return func(yield func(*model.Cluster, error) bool) { yield(built(test.sibling), nil) }
				}
			}
			result, err := engine.Judge(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, verdict := range result.Verdicts {
				if slices.Contains(rules, verdict.Rule) {
					got = append(got, fmt.Sprint(verdict.Severity, " ", verdict.Message))
				}
			}
			if got == nil && len(result.Unjudged) > 0 {
				got = []string{"unjudged"}
			}
			if !slices.EqualFunc(got, test.want, func(found, wanted string) bool {
				severity, text, _ := strings.Cut(wanted, " ")
				return strings.HasPrefix(found, severity) && strings.Contains(found, text) && !strings.Contains(found, "<undefined>")
			}) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func says(findings ...string) []string { return findings }

func webWith(container string) string {
	return ruletest.Workload("Deployment", "web", "containers: [{name: a, "+container+"}]")
}

func needsSecret(name string) string { return webWith("envFrom: [{secretRef: {name: " + name + "}}]") }

func secretNamed(name string) string { return inNS("v1", "Secret", name, "stringData: {password: a}") }

func TestEvidenceThatAnObjectIsMissing(t *testing.T) {
	const claimed = "containers: [{name: a}], volumes: [{name: v, persistentVolumeClaim: {claimName: web-data}}]"
	var (
		web      = applied(needsSecret("login"))
		login    = applied(secretNamed("login"))
		vendor   = unrenderedRelease("vendor", "")
		settings = applied(webWith("envFrom: [{configMapRef: {name: settings}}]"))
		other    = ruletest.Workload("Deployment", "other", "containers: [{name: a, envFrom: [{secretRef: {name: logins}}]}]")
		claim    = inNS("v1", "PersistentVolumeClaim", "web", "spec: {}")
		key      = func(ref string) string { return webWith("env: [{name: A, valueFrom: {secretKeyRef: {" + ref + "}}}]") }
		store    = func(spec string) string {
			return inNS("external-secrets.io/v1", "ExternalSecret", "login", "spec: {"+spec+"}")
		}
	)
	runReferenceCases(t, map[string]referenceCase{
		"present":                      {head: both(web, login)},
		"an old Secret":                {head: web, base: web, want: says("info nothing in Git makes Secret ns/login")},
		"a new Secret":                 {head: web, base: applied(), want: says("warning Secret ns/login")},
		"a ConfigMap":                  {head: settings, want: says("warning ConfigMap ns/settings")},
		"optional":                     {head: applied(key("name: login, key: a, optional: true"))},
		"a placeholder":                {head: applied(needsSecret(model.UnknownMarker)), want: says("unjudged")},
		"a typo":                       {head: both(web, applied(secretNamed("logins"))), want: says("error did you mean Secret ns/logins?")},
		"a like name that is used":     {head: both(web, applied(secretNamed("logins"), other)), want: says("info login")},
		"a numbered sibling":           {head: both(web, applied(secretNamed("login2"))), want: says("info login")},
		"a suffix more":                {head: both(web, applied(secretNamed("login-secret"))), want: says("info nothing in Git")},
		"a suffix more, in the change": {head: both(web, applied(secretNamed("login-secret"))), base: applied(), want: says("error login-secret")},
		"a generator's hash":           {head: both(web, applied(secretNamed("login-7hk2b5m9tf"))), want: says("error its generator names it")},
		"a ConfigMap of that name":     {head: both(web, applied(inNS("v1", "ConfigMap", "login", "data: {}"))), want: says("info login")},
		"a namespace it cannot name":   {head: both(web, applied(elsewhere(secretNamed("login")))), want: says("info login")},
		"a name of Kubernetes' own":    {head: applied(ruletest.Workload("Deployment", "web", "priorityClassName: system-node-critcal")), want: says("error system-node-critical")},
		"a claim that is only saved":   {head: applied(ruletest.Workload("Deployment", "web", claimed), claim, inNS("volsync.backube/v1alpha1", "ReplicationSource", "a", "spec: {sourcePVC: web}")), base: applied(), want: says("error PersistentVolumeClaim ns/web?")},
		"a claim beside its successor": {head: applied(ruletest.Workload("Deployment", "web", claimed), claim), want: says("warning PersistentVolumeClaim ns/web?")},
		"a key":                        {head: both(applied(key("name: login, key: token")), login), want: says("error has no key token")},
		"a key that a maker lacks":     {head: applied(key("name: login, key: token"), store("data: [{secretKey: user}]")), want: says("error it has user")},
		"a key that a maker may give":  {head: applied(key("name: login, key: token"), store("data: [{secretKey: user}], dataFrom: [{}]"))},
		"removed":                      {head: web, base: both(web, login), want: says("error the change removes Secret ns/login")},
		"its maker is removed":         {head: web, base: both(web, applied(store(""))), want: says("error the change removes")},
		"handed to a maker":            {head: both(web, applied(store(""))), base: both(web, login)},
		"removed beside an old gap":    {head: both(web, vendor), base: both(web, login, vendor), want: says("error the change removes")},
		"moved into a new gap":         {head: both(web, vendor), base: both(web, login), want: says("unjudged")},
		"moved into a gap's values":    {head: both(web, unrenderedRelease("vendor", "values: {make: login}")), base: both(web, login, vendor), want: says("unjudged")},
		"named as its own release":     {head: both(ruletest.Released("", webWith("envFrom: [{configMapRef: {name: shop}}]")), vendor), want: says("warning ConfigMap ns/shop")},
		"a gap in its namespace":       {head: both(settings, vendor), want: says("unjudged")},
		"a gap in another namespace":   {head: both(settings, unrenderedRelease("vendor", "targetNamespace: default")), want: says("warning settings")},
		"an unknown operator's":        {head: both(web, applied(inNS("example.test/v1", "Database", "login", "spec: {}"))), want: says("unjudged")},
		"in an unknown resource":       {head: both(login, applied(inNS("example.test/v1", "Agent", "a", "spec: {env: [{valueFrom: {secretKeyRef: {name: login, key: token}}}]}"))), want: says("error has no key token")},
		"no pod for now":               {head: applied(strings.Replace(needsSecret("login"), "spec: {", "spec: {replicas: 0, ", 1), secretNamed("logins")), want: says("warning logins")},
		"in unrendered values":         {head: both(login, unrenderedRelease("vendor", "values: {auth: {existingSecret: logni}}")), want: says("warning did you mean Secret ns/login?")},
		"in values that are off":       {head: both(login, unrenderedRelease("vendor", "values: {auth: {enabled: false, existingSecret: logni}}"))},
		"in values, without evidence":  {head: unrenderedRelease("vendor", "values: {auth: {existingSecret: login}}")},
		"an external stands in for it": {head: both(settings, func(c *ruletest.Cluster) {
			c.Externals = append(c.Externals, evaltest.Object(t, inNS("v1", "ConfigMap", "settings", "")))
		})},
	})
}

func TestReferencesOfOwnersAndCustomResources(t *testing.T) {
	var (
		vendor = unrenderedRelease("vendor", "")
		issuer = func(name string) func(*ruletest.Cluster) {
			return applied(`{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: ` + name + `}}`)
		}
		certificate = applied(inNS("cert-manager.io/v1", "Certificate", "web", "spec: {issuerRef: {kind: ClusterIssuer, name: acme-prod}}"))
		owner       = func(spec string) func(*ruletest.Cluster) {
			return func(c *ruletest.Cluster) { c.Kustomization(c.Root, "apps", spec) }
		}
		depends   = owner("dependsOn: [{name: storage}]")
		installer = func(url string) func(*ruletest.Cluster) {
			return func(c *ruletest.Cluster) {
				flux := c.Kustomization(c.Root, "flux", "")
				flux.Rendered, flux.Source = false, c.Apply(c.Root, inNS(model.SourceGroup+"/v1", "OCIRepository", "flux", "spec: {url: '"+url+"'}"))
			}
		}
		set = func(entry string) func(*ruletest.Cluster) {
			return func(c *ruletest.Cluster) {
				c.Owner(c.Root, model.OperatorGroup+"/v1", "ResourceSet", "set", "dependsOn: ["+entry+"]")
			}
		}
		charts = applied(inNS(model.SourceGroup+"/v1", "HelmRepository", "charts", "spec: {}"))
	)
	runReferenceCases(t, map[string]referenceCase{
		"a misspelt default":            {head: both(vendor, unrenderedRelease("a", "targetNamespace: defualt")), want: says("error did you mean Namespace default?")},
		"a namespace that Helm makes":   {head: unrenderedRelease("a", "targetNamespace: own, install: {createNamespace: true}")},
		"a namespace, said once":        {head: applied(strings.ReplaceAll(needsSecret("a"), ": ns", ": kube-sytem"), strings.ReplaceAll(secretNamed("b"), ": ns", ": kube-sytem")), want: says("error kube-system")},
		"an issuer's family":            {head: both(certificate, issuer("acme-dns"), vendor), want: says("warning Git declares ClusterIssuer acme-dns")},
		"an unrelated issuer":           {head: both(certificate, issuer("own"), vendor), want: says("unjudged")},
		"a health check under wait":     {head: owner("wait: true, healthChecks: [{kind: Deployment, name: a, namespace: ns}]")},
		"a dependency beside a chart":   {head: both(depends, vendor), want: says("warning ns/storage")},
		"beside another's chart":        {head: both(depends, unrenderedRelease("vendor", "targetNamespace: default")), want: says("error ns/storage")},
		"beside Flux's own chart":       {head: both(depends, unrenderedRelease("flux-instance", "")), want: says("warning ns/storage")},
		"which has such a field":        {head: both(depends, unrenderedRelease("flux-instance", "values: {instance: {storage: {size: 1Gi}}}")), want: says("warning ns/storage")},
		"which names it":                {head: both(depends, unrenderedRelease("flux-instance", "values: {sync: {name: storage}}")), want: says("unjudged")},
		"beside Flux's own manifests":   {head: both(depends, installer("oci://ghcr.io/fluxcd/flux-manifests")), want: says("error ns/storage")},
		"beside another artifact":       {head: both(depends, installer("oci://registry.example.test/tenants")), want: says("unjudged")},
		"a ResourceSet's dependency":    {head: both(owner(""), set("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: apps}"))},
		"a misspelt one":                {head: both(owner(""), set("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: appss}")), want: says("error did you mean Kustomization ns/apps?")},
		"a misspelt source behind gaps": {head: both(charts, installer("oci://a.test/b"), unrenderedRelease("a", "chart: {spec: {sourceRef: {kind: HelmRepository, name: chrats}}}")), want: says("error HelmRepository ns/charts?")},
	})
}

func TestRoutes(t *testing.T) {
	const api = "gateway.networking.k8s.io/v1"
	var (
		service = inNS("v1", "Service", "web", "spec: {ports: [{name: http, port: 80, targetPort: 8080}]}")
		gateway = func(listener string) string {
			return inNS(api, "Gateway", "edge", "spec: {listeners: [{name: https, port: 443, protocol: HTTPS, "+listener+"}]}")
		}
		route = func(parent, backend string) string {
			return inNS(api, "HTTPRoute", "web", "spec: {hostnames: [web.example.test], parentRefs: [{name: edge, "+parent+"}], rules: [{backendRefs: [{name: web, "+backend+"}]}]}")
		}
		ingress = func(port string) string {
			return inNS("networking.k8s.io/v1", "Ingress", "web", "spec: {defaultBackend: {service: {name: web, port: {"+port+"}}}}")
		}
		grant = elsewhere(inNS(api, "ReferenceGrant", "a", "spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [{group: '', kind: Service}]}"))
		istio = func(host string) string {
			return inNS("networking.istio.io/v1", "VirtualService", "web", "spec: {http: [{route: [{destination: {host: "+host+", port: {number: 81}}}]}]}")
		}
		selector = "allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: %s}}}}"
	)
	runReferenceCases(t, map[string]referenceCase{
		"sound":                     {head: applied(service, gateway("hostname: '*.example.test'"), route("sectionName: https", "port: 80"), ingress("name: http"))},
		"the targetPort":            {head: applied(service, gateway(""), route("", "port: 8080")), want: says("error targetPort of its port 80")},
		"a port's name":             {head: applied(service, ingress("name: web")), want: says("error it has 80 (http)")},
		"no Service":                {head: applied(ingress("number: 80")), want: says("warning Service ns/web")},
		"an action":                 {head: applied(ingress("name: use-annotation"))},
		"no such listener":          {head: applied(service, gateway(""), route("sectionName: internal", "port: 80")), want: says("error has no listener internal")},
		"another hostname":          {head: applied(service, gateway("hostname: other.test"), route("", "port: 80")), want: says("error hostnames")},
		"another kind of route":     {head: applied(service, gateway("allowedRoutes: {kinds: [{kind: GRPCRoute}]}"), route("", "port: 80")), want: says("error allowedRoutes")},
		"a selected namespace":      {head: applied(service, elsewhere(gateway(fmt.Sprintf(selector, "ns"))), route("namespace: default", "port: 80"))},
		"one that is not":           {head: applied(service, elsewhere(gateway(fmt.Sprintf(selector, "a"))), route("namespace: default", "port: 80")), want: says("error allowedRoutes")},
		"no grant":                  {head: applied(elsewhere(service), gateway(""), route("", "namespace: default, port: 80")), want: says("error ReferenceGrant")},
		"a grant":                   {head: applied(elsewhere(service), grant, gateway(""), route("", "namespace: default, port: 80"))},
		"a set that is not allowed": {head: applied(gateway(""), inNS(api, "ListenerSet", "a", "spec: {parentRef: {name: edge}}")), want: says("error allowedListeners")},
		"a host in the cluster":     {head: applied(service, istio("web.ns.svc.cluster.local")), want: says("error has no port 81")},
		"a host outside":            {head: applied(service, istio("web.example.test"))},
		"a removed address":         {head: applied(webWith("args: ['http://web.ns.svc:80']")), base: applied(service), want: says("error web.ns.svc is its address")},
		"an address never known":    {head: applied(webWith("args: ['http://web.ns.svc:80']")), base: applied()},
	})
}

func TestSelectors(t *testing.T) {
	var (
		web     = webWith("ports: [{name: http, containerPort: 80}]")
		vendor  = unrenderedRelease("vendor", "")
		service = func(name, selector string) string {
			return inNS("v1", "Service", name, "spec: {selector: {"+selector+"}}")
		}
		monitor = func(port string) string {
			return inNS("monitoring.coreos.com/v1", "PodMonitor", "a", "spec: {selector: {matchLabels: {app: web}}, podMetricsEndpoints: [{port: "+port+"}]}")
		}
	)
	runReferenceCases(t, map[string]referenceCase{
		"sound":                      {head: applied(web, service("a", "app: web"), monitor("http"))},
		"nothing":                    {head: applied(web, service("a", "app: shop")), want: says("warning no Pod has the labels app=shop")},
		"beside a gap":               {head: both(vendor, applied(web, service("a", "app: shop"))), want: says("unjudged")},
		"a typo beside a gap":        {head: both(vendor, applied(web, service("a", "app: wbe"))), want: says("warning did you mean app=web?")},
		"another key":                {head: applied(web, service("a", "name: web")), want: says("warning did you mean app=web?")},
		"its namesake beside a gap":  {head: both(vendor, applied(web, service("web", "tier: front"))), want: says("unjudged")},
		"an operator's pods":         {head: applied(inNS("postgresql.cnpg.io/v1", "Cluster", "db", "spec: {}"), service("a", "cnpg.io/cluster: db"))},
		"a label of Kubernetes' own": {head: applied(web, service("a", "app: web, statefulset.kubernetes.io/pod-name: web-0"))},
		"no selector":                {head: applied(web, inNS("v1", "Service", "a", "spec: {ports: [{port: 53, targetPort: dns}]}"))},
		"pods that a role lets make": {head: applied(service("a", "app: shop"), inNS("rbac.authorization.k8s.io/v1", "Role", "a", "rules: [{verbs: [create], resources: [pods]}]"))},
		"manual endpoints":           {head: applied(service("a", "app: shop"), inNS("v1", "Endpoints", "a", ""))},
		"a port that is not there":   {head: applied(web, monitor("metrics")), want: says("warning a port named metrics")},
		"a monitor named after a chart's Service": {head: both(vendor, ruletest.Released("", strings.Replace(service("a", "app: web"), "metadata: {", "metadata: {labels: {name: keda}, ", 1), web),
			applied(inNS("monitoring.coreos.com/v1", "ServiceMonitor", "a", "spec: {selector: {matchLabels: {app: keda}}}"))), want: says("warning did you mean name=keda?")},
		"a budget": {head: applied(web, inNS("policy/v1", "PodDisruptionBudget", "a", "spec: {selector: {matchLabels: {app: shop}}}")), want: says("warning protects nothing")},
	})
}

func TestMissingDependency(t *testing.T) {
	const missing = "error apps spec.dependsOn[0]"
	with := func(change func(c *ruletest.Cluster, apps *model.Owner)) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) { change(c, c.Kustomization(c.Root, "apps", `dependsOn: [{name: db}]`)) }
	}
	ruletest.Run(t, "dependency-unresolved", map[string]ruletest.Case{
		"found":              {with(func(c *ruletest.Cluster, _ *model.Owner) { c.Kustomization(c.Root, "db", "") }), ""},
		"of another kind":    {with(func(c *ruletest.Cluster, _ *model.Owner) { c.Release(c.Root, "db", "") }), missing},
		"maybe not rendered": {with(func(c *ruletest.Cluster, _ *model.Owner) { c.Kustomization(c.Root, "tenants", "").Rendered = false }), ""},
		"maybe below a gap elsewhere": {with(func(c *ruletest.Cluster, _ *model.Owner) {
			c.Kustomization(c.Root, "tenants", "targetNamespace: default").Rendered = false
		}), "warning apps spec.dependsOn[0]"},
		"itself not rendered": {with(func(_ *ruletest.Cluster, apps *model.Owner) { apps.Rendered = false }), missing},
		"suspended":           {with(func(_ *ruletest.Cluster, apps *model.Owner) { apps.Suspended = true }), ""},
		"a folder by itself":  {with(func(c *ruletest.Cluster, _ *model.Owner) { c.Fragment = true }), ""},
		"maybe in the hub": {with(func(c *ruletest.Cluster, _ *model.Owner) {
			c.Hub = &model.Cluster{Owners: []*model.Owner{{Object: &model.Object{}}}}
		}), ""},
		"declared as external": {with(func(c *ruletest.Cluster, _ *model.Owner) {
			c.Externals = append(c.Externals, evaltest.Object(t, `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: db, namespace: ns}}`))
		}), ""},
	})
}

func TestStreamsOfIngressNginx(t *testing.T) {
	var (
		service = inNS("v1", "Service", "game", "spec: {ports: [{name: play, port: 80, targetPort: 8080}]}")
		streams = func(name, target string) string { return inNS("v1", "ConfigMap", name, "data: {'9000': '"+target+"'}") }
		ofChart = func(chart, document string) string {
			return strings.Replace(document, "metadata: {", "metadata: {labels: {helm.sh/chart: "+chart+"-4.12.0}, ", 1)
		}
	)
	runReferenceCases(t, map[string]referenceCase{
		"sound":            {head: applied(service, streams("tcp-services", "ns/game:80:PROXY"), streams("udp-services", "ns/game:play"))},
		"no Service":       {head: applied(streams("tcp-services", "ns/game:80::PROXY")), want: says("warning Service ns/game")},
		"no such port":     {head: applied(service, streams("udp-services", "ns/game:81")), want: says("error has no port 81")},
		"from the chart":   {head: applied(service, ofChart("ingress-nginx", streams("edge-udp", "ns/gaem:80"))), want: says("error did you mean Service ns/game?")},
		"another chart":    {head: applied(ofChart("shop", streams("edge-udp", "ns/game:80")))},
		"an image's name":  {head: applied(ofChart("ingress-nginx", streams("edge-controller", "library/nginx:1")))},
		"another form":     {head: applied(streams("tcp-services", "game.example.test:80"))},
		"an unknown value": {head: applied(streams("tcp-services", "ns/"+model.UnknownMarker+":80")), want: says("unjudged")},
	})
}

func TestBackendNamedAfterAChart(t *testing.T) {
	var (
		route  = applied(inNS("networking.k8s.io/v1", "Ingress", "web", "spec: {defaultBackend: {service: {name: admin}}}"))
		vendor = unrenderedRelease("vendor", "")
		shop   = func(chart, service string) func(*ruletest.Cluster) {
			return func(c *ruletest.Cluster) {
				release := c.Release(c.Root, "shop", "")
				release.Release.Chart.Name = chart
				c.Apply(release, service)
			}
		}
		service = inNS("v1", "Service", "shop", "spec: {}")
	)
	runReferenceCases(t, map[string]referenceCase{
		"beside a gap":         {head: both(route, vendor, shop("admin", service)), want: says("warning did you mean Service ns/shop?")},
		"another chart":        {head: both(route, vendor, shop("store", service)), want: says("unjudged")},
		"in another namespace": {head: both(route, vendor, shop("admin", elsewhere(service))), want: says("unjudged")},
		"a gap of that chart":  {head: both(route, unrenderedRelease("b", "chart: {spec: {chart: admin}}"), shop("admin", service)), want: says("unjudged")},
	})
}

func TestValuesUnderAnotherName(t *testing.T) {
	var (
		release = func(entries string) func(*ruletest.Cluster) {
			return unrenderedRelease("shop", "valuesFrom: ["+entries+"]")
		}
		shop  = release("{kind: ConfigMap, name: shop-values}")
		stray = applied(inNS("v1", "ConfigMap", "copied", "data: {values.yaml: 'a: b'}"))
	)
	runReferenceCases(t, map[string]referenceCase{
		"unread":           {head: both(shop, stray), want: says("warning nothing reads the values.yaml of ConfigMap ns/copied")},
		"no values":        {head: both(shop, applied(inNS("v1", "ConfigMap", "copied", "data: {a: b}")))},
		"read as well":     {head: both(release("{kind: ConfigMap, name: shop-values}, {kind: ConfigMap, name: copied}"), stray)},
		"optional":         {head: both(release("{kind: ConfigMap, name: shop-values, optional: true}"), stray)},
		"a Secret":         {head: both(release("{kind: Secret, name: shop-values}"), stray)},
		"a single value":   {head: both(release("{kind: ConfigMap, name: shop-values, targetPath: a}"), stray)},
		"several releases": {head: both(shop, stray, unrenderedRelease("vendor", ""))},
	})
}
