package traffic_test

import (
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

const service = `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: ns},
	spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}, {port: 443, targetPort: 9443}]}}`

func kubernetes(spec string) string {
	return `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p, namespace: ns}, spec: {` + spec + `}}`
}

func cilium(spec string) string {
	return `{apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: c, namespace: ns}, spec: {` + spec + `}}`
}

func TestClosedPorts(t *testing.T) {
	const route = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: ns},
		spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`
	const webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: w},
		webhooks: [{clientConfig: {service: {name: web, namespace: ns}}}]}`
	const clusterWide = `{apiVersion: cilium.io/v2, kind: CiliumClusterwideNetworkPolicy, metadata: {name: w}}`
	web := ruletest.Workload("Deployment", "web", "containers: [{name: a, ports: [{name: http, containerPort: 8080}]}]")
	routed := func(others ...string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("", append(others, web, service, route)...)
	}
	opens := func(entry string) string { return kubernetes("podSelector: {}, ingress: [{ports: [" + entry + "]}]") }
	deny := kubernetes("podSelector: {}")
	unrendered := func(c *ruletest.Cluster, _ []*model.Object) { c.Release(c.Root, "other", "").Rendered = false }
	ruletest.Run(t, "traffic-blocked", map[string]ruletest.Case{
		"the Service's port":    {routed(opens("{port: 80}")), "warning p spec.ingress[0].ports[0].port"},
		"the pod's port":        {routed(opens("{port: 8080}")), ""},
		"its name":              {routed(opens("{port: http}")), ""},
		"a range":               {routed(opens("{port: 8000, endPort: 9000}")), ""},
		"another protocol":      {routed(opens("{port: 8080, protocol: UDP}")), "warning p spec"},
		"a placeholder":         {routed(opens("{port: " + model.UnknownMarker + "}")), ""},
		"a mesh's tunnel":       {routed(opens("{port: 15008}")), ""},
		"a webhook's port":      {routed(opens("{port: 8080}"), webhook), "warning p spec"},
		"a rule without ports":  {routed(opens("")), ""},
		"no rule":               {routed(deny), "warning p spec"},
		"no route":              {ruletest.Kustomized("", web, service, deny), ""},
		"other pods":            {routed(kubernetes("podSelector: {matchLabels: {app: db}}")), ""},
		"only egress":           {routed(kubernetes("podSelector: {}, policyTypes: [Egress]")), ""},
		"a cluster-wide policy": {routed(deny, clusterWide), ""},
		"an unrendered release": {ruletest.Changed(routed(deny), unrendered), ""},
		"Cilium opens it":       {routed(deny, cilium("endpointSelector: {matchLabels: {'k8s:app': web}}, ingress: [{fromEntities: [all]}]")), ""},
		"Cilium's empty rule":   {routed(cilium("endpointSelector: {}, ingress: [{}]")), "warning c spec"},
		"Cilium denies nothing": {routed(cilium("endpointSelector: {}, ingress: [{}], enableDefaultDeny: {ingress: false}")), ""},
		"a derived label":       {routed(cilium("endpointSelector: {matchLabels: {io.cilium.k8s.policy.serviceaccount: a}}, ingress: [{}]")), ""},
	})
}

func TestCutOffHooks(t *testing.T) {
	hook := func(events, image string) string {
		return ruletest.Job("a", events, "", "containers: [{name: a, image: "+image+", args: [get, pods]}]")
	}
	beside := func(outside string, own ...string) func(*ruletest.Cluster) {
		return ruletest.Changed(ruletest.Released("", own...), func(c *ruletest.Cluster, _ []*model.Object) { c.Apply(c.Root, outside) })
	}
	allows := func(port string) string {
		return kubernetes("podSelector: {}, egress: [{ports: [{port: " + port + "}]}]")
	}
	open := cilium("endpointSelector: {}, egress: [{toEntities: [kube-apiserver]}]")
	const found = "warning a spec.template.spec"
	ruletest.Run(t, "traffic-blocked", map[string]ruletest.Case{
		"only DNS":               {beside(allows("53"), hook("pre-upgrade", "kubectl")), found},
		"the API server's port":  {beside(allows("6443"), hook("pre-upgrade", "kubectl")), ""},
		"another program":        {beside(allows("53"), hook("pre-upgrade", "shopctl")), ""},
		"the release opens it":   {beside(allows("53"), hook("pre-upgrade", "kubectl"), open), ""},
		"it does so too late":    {beside(allows("53"), hook("pre-install", "kubectl"), open), found},
		"it isolates only later": {ruletest.Released("", hook("pre-install", "kubectl"), allows("53")), ""},
	})
}

func TestNodeLookups(t *testing.T) {
	agent := func(pod, container string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("", service, ruletest.Workload("DaemonSet", "a", pod+", containers: [{name: a, "+container+"}]"))
	}
	const host, found = "hostNetwork: true", "warning a spec.template.spec.hostNetwork"
	ruletest.Run(t, "traffic-blocked", map[string]ruletest.Case{
		"a full name":            {agent(host, "args: ['--to=web.ns.svc.cluster.local:80']"), found},
		"a short URL":            {agent(host, "env: [{name: TO, value: 'http://web/a'}]"), found},
		"a host":                 {agent(host, "env: [{name: WEB_HOST, value: web.ns.svc}]"), found},
		"a certificate's name":   {agent(host, "args: [--dns-name=web.ns.svc]"), ""},
		"an issuer":              {agent(host, "args: ['--issuer=https://web.ns.svc']"), ""},
		"a word":                 {agent(host, "args: [web]"), ""},
		"an outside host":        {agent(host, "args: ['https://web.ns.example.test:80']"), ""},
		"the cluster's resolver": {agent(host+", dnsPolicy: ClusterFirstWithHostNet", "args: ['web:80']"), ""},
		"the pod network":        {agent("hostNetwork: false", "args: ['web:80']"), ""},
	})
}
