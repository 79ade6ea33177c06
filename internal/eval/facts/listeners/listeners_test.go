package listeners_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

const (
	kedaImage    = "image: ghcr.io/kedacore/keda-admission-webhooks:2.11.1, "
	admitWebhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: w},
		webhooks: [{name: w, clientConfig: {service: {name: admit, namespace: ns}}}]}`
)

func onHost(kind, name, pod, container string) string {
	return ruletest.Workload(kind, name, fmt.Sprintf("hostNetwork: true, containers: [{name: a, %s}], %s", container, pod))
}

func admitService(ports string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: admit, namespace: ns}, spec: {selector: {app: admit}, ports: [%s]}}`, ports)
}

func TestWebhookPortUnset(t *testing.T) {
	const (
		at    = " admit spec.template.spec.containers[0]"
		moved = "args: [--port=1, --health-probe-bind-address=:2"
	)
	server := func(container string) func(*ruletest.Cluster) {
		return ruletest.Released("", onHost("Deployment", "admit", "", container), admitService("{port: 443}"), admitWebhook)
	}
	ruletest.Run(t, "webhook-port-unset", map[string]ruletest.Case{
		"each listener":         {server(kedaImage), "error" + at + "; error" + at + "; error" + at},
		"only a containerPort":  {server(kedaImage + moved + "], ports: [{name: metrics, containerPort: 3}]"), "error" + at},
		"set to the same port":  {server(kedaImage + moved + ", --metrics-bind-address=:8080]"), ""},
		"switched off":          {server(kedaImage + moved + ", --metrics-bind-address=0]"), ""},
		"the pod network":       {ruletest.Released("", ruletest.Workload("Deployment", "admit", "containers: [{name: a, "+kedaImage+"}]")), ""},
		"an uncommon port":      {server("image: aws-load-balancer-controller, args: [--webhook-bind-port=1, --metrics-bind-addr=0]"), "warning" + at},
		"a DaemonSet":           {ruletest.Released("", onHost("DaemonSet", "admit", "", kedaImage+moved+"]")), "error" + at},
		"an unknown server":     {server("image: own, args: [--webhook-port=1, --leader-elect]"), "warning" + at},
		"no sign of the kind":   {server("image: own, ports: [{containerPort: 8443}]"), ""},
		"no webhook":            {ruletest.Released("", onHost("Deployment", "admit", "", "image: own, args: [--leader-elect]")), ""},
		"made for the node":     {ruletest.Released("", onHost("DaemonSet", "admit", "", "image: quay.io/prometheus/node-exporter")), ""},
		"an unreadable setting": {server(kedaImage + moved + ", " + model.UnknownMarker + "]"), ""},
	})
}

func TestHostPortConflict(t *testing.T) {
	const (
		declared   = "ports: [{containerPort: 9100}]"
		flagged    = "args: [--metrics-port=9100]"
		edge       = "nodeSelector: {pool: edge}, "
		tolerant   = "tolerations: [{key: dedicated, value: edge}]"
		atDeclared = " b spec.template.spec.containers[0].ports[0].containerPort"
		atFlag     = " b spec.template.spec.containers[0].args[0]"
	)
	pair := func(kind, pod, container, otherPod, other string) func(*ruletest.Cluster) {
		return ruletest.Released("", onHost(kind, "a", pod, container), onHost("Deployment", "b", otherPod, other))
	}
	alone := func(container string) func(*ruletest.Cluster) {
		return ruletest.Released("", onHost("Deployment", "b", "", container))
	}
	ruletest.Run(t, "host-port-conflict", map[string]ruletest.Case{
		"the kubelet":                {alone("args: [--secure-port=10250]"), "error" + atFlag},
		"kube-proxy":                 {alone("ports: [{containerPort: 10249}]"), "error" + atDeclared},
		"kube-proxy itself":          {alone("image: registry.k8s.io/kube-proxy, ports: [{containerPort: 10256}]"), ""},
		"a client of the kubelet":    {alone("args: [--kubelet-port=10250]"), ""},
		"the pod network":            {ruletest.Released("", ruletest.Workload("Deployment", "b", "containers: [{name: a, ports: [{containerPort: 10250}]}]")), ""},
		"a DaemonSet":                {pair("DaemonSet", "", declared, "", declared), "error" + atDeclared},
		"a DaemonSet's default":      {pair("DaemonSet", "", "image: prom/node-exporter", "", flagged), "error" + atFlag},
		"both declare it":            {pair("StatefulSet", "", declared, "", declared), ""},
		"both declare another":       {pair("Deployment", "", flagged+", ports: [{containerPort: 1}]", "", flagged+", ports: [{containerPort: 1}]"), ""},
		"one does not declare it":    {pair("Deployment", "", declared, "", flagged), "warning" + atFlag},
		"another protocol":           {pair("DaemonSet", "", "ports: [{containerPort: 9100, protocol: UDP}]", "", flagged), ""},
		"other addresses":            {pair("DaemonSet", "", `args: ["--listen=10.0.0.1:1"]`, "", `args: ["--listen=127.0.0.1:1"]`), ""},
		"loopback and all addresses": {pair("DaemonSet", "", `args: ["--listen=:1"]`, "", `args: ["--listen=127.0.0.1:1"]`), "error" + atFlag},
		"disjoint selectors":         {pair("DaemonSet", "nodeSelector: {pool: a}", declared, "nodeSelector: {pool: b}", flagged), ""},
		"unrelated selectors":        {pair("DaemonSet", "nodeSelector: {pool: a}", declared, "nodeSelector: {zone: b}", flagged), "error" + atFlag},
		"reserved nodes":             {pair("DaemonSet", "", declared, edge+tolerant, flagged), "warning" + atFlag},
		"both tolerate their taint":  {pair("DaemonSet", "tolerations: [{operator: Exists}]", declared, edge+tolerant, flagged), "error" + atFlag},
		"a toleration alone":         {pair("DaemonSet", "", declared, "nodeSelector: {kubernetes.io/os: linux}, "+tolerant, flagged), "error" + atFlag},
		"a hostPort": {
			ruletest.Released("", onHost("DaemonSet", "a", "", declared), ruletest.Workload("Deployment", "b", "containers: [{name: a, ports: [{containerPort: 80, hostPort: 9100}]}]")),
			"error b spec.template.spec.containers[0].ports[0].hostPort",
		},
		"a sidecar": {
			ruletest.Released("", onHost("Deployment", "b", "initContainers: [{name: s, restartPolicy: Always, "+declared+"}]", declared)), "error" + atDeclared,
		},
		"an init container":      {ruletest.Released("", onHost("Deployment", "b", "initContainers: [{name: s, "+declared+"}]", declared)), ""},
		"two roles of a program": {alone(kedaImage + "args: [--port=1, --health-probe-bind-address=:1]"), "error b spec.template.spec.containers[0].args[1]"},
		"a sidecar opens a declared port": {
			ruletest.Released("", ruletest.Workload("DaemonSet", "b", "hostNetwork: true, containers: [{name: a, "+declared+"}, {name: s, "+flagged+"}]")), "",
		},
		"two containers open a declared port": {
			ruletest.Released("", ruletest.Workload("DaemonSet", "b", "hostNetwork: true, containers: [{name: a, "+declared+", "+flagged+"}, {name: s, "+flagged+"}]")),
			"error b spec.template.spec.containers[1].args[0]",
		},
		"a probe of a sidecar": {
			ruletest.Released("", ruletest.Workload("DaemonSet", "b", "hostNetwork: true, containers: [{name: a, livenessProbe: {httpGet: {port: 9100}}}, {name: s, "+flagged+"}]")), "",
		},
	})
}

func TestWebhookServiceMismatch(t *testing.T) {
	const (
		target = " admit spec.ports[0].targetPort"
		https  = "ports: [{name: https, containerPort: 8443}]"
	)
	route := func(caller, ports, container string) func(*ruletest.Cluster) {
		return ruletest.Released("", caller, admitService(ports), ruletest.Workload("Deployment", "admit", "containers: [{name: a, "+container+"}]"))
	}
	to := func(port, container string) func(*ruletest.Cluster) {
		return route(admitWebhook, "{port: 443, targetPort: "+port+"}", container)
	}
	ruletest.Run(t, "webhook-service-mismatch", map[string]ruletest.Case{
		"the default port":  {route(admitWebhook, "{port: 8443}", https), "error w webhooks[0].clientConfig.service.port"},
		"a stated port":     {route(strings.Replace(admitWebhook, "namespace: ns", "namespace: ns, port: 8443", 1), "{port: 8443}", https), ""},
		"no targetPort":     {route(admitWebhook, "{port: 443}", https), "error admit spec.ports[0].port"},
		"a URL":             {route(strings.Replace(admitWebhook, "service: {name: admit, namespace: ns}", "url: x", 1), "{port: 1}", https), ""},
		"no Service in Git": {ruletest.Released("", admitWebhook), ""},
		"no pods in Git":    {ruletest.Released("", admitWebhook, admitService("{port: 443}")), ""},
		"an APIService": {
			route(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: w}, spec: {service: {name: admit, namespace: ns, port: 1}}}`, "{port: 8443}", https),
			"error w spec.service.port",
		},
		"a conversion webhook": {
			route(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: w},
				spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {service: {name: admit, namespace: ns}}}}}}`, "{port: 8443}", https),
			"error w spec.conversion.webhook.clientConfig.service.port",
		},
		"another number":                {to("9443", https), "error" + target},
		"another name":                  {to("webhook", https), "error" + target},
		"another name, and a script":    {to("webhook", "command: [/start.sh], "+https), "error" + target},
		"the name":                      {to("https", https), ""},
		"a flag":                        {to("9443", "args: [--webhook-port=9443], "+https), ""},
		"a flag against the name":       {to("https", "args: [--webhook-port=9443], "+https), "error" + target},
		"a default against the name":    {to("https", kedaImage+https), "error" + target},
		"a known server's default":      {to("9443", kedaImage), ""},
		"the number in some argument":   {to("9443", "args: [serve, tls/9443], "+https), ""},
		"only a metrics port":           {to("9443", "ports: [{name: metrics, containerPort: 8080}]"), "warning" + target},
		"controller-runtime's default":  {to("9443", "args: [--leader-elect], "+https), ""},
		"controller-runtime, elsewhere": {to("9444", "args: [--leader-elect], "+https), "error" + target},
		"no port at all":                {to("9443", "image: own"), ""},
		"a placeholder":                 {to("9443", kedaImage+"args: [--port="+model.UnknownMarker+"]"), ""},
	})
}

func TestProbePortMismatch(t *testing.T) {
	const (
		at    = "error a spec.template.spec.containers[0]."
		moved = kedaImage + "args: ['--health-probe-bind-address=:1'], "
		probe = "livenessProbe: {httpGet: {port: 8081}}"
		named = "readinessProbe: {tcpSocket: {port: web}}"
		web   = "ports: [{name: web, containerPort: 8081}]"
	)
	pod := func(container string, more ...string) func(*ruletest.Cluster) {
		return ruletest.Released("", ruletest.Workload("Deployment", "a", "containers: [{name: a, "+container+"}, "+strings.Join(more, ", ")+"]"))
	}
	ruletest.Run(t, "probe-port-mismatch", map[string]ruletest.Case{
		"no such name":            {pod(named), at + "readinessProbe.tcpSocket.port"},
		"the name":                {pod(named + ", " + web), ""},
		"a sidecar's name":        {pod(named, "{name: s, "+web+"}"), at + "readinessProbe.tcpSocket.port"},
		"an unreadable name":      {pod(named + ", ports: [{name: " + model.UnknownMarker + "}]"), ""},
		"left behind":             {pod(moved + probe), at + "livenessProbe.httpGet.port"},
		"left behind by its name": {pod(moved + named + ", " + web), at + "ports[0].containerPort"},
		"moved along":             {pod(moved + "livenessProbe: {httpGet: {port: 1}}"), ""},
		"not moved":               {pod(kedaImage + probe), ""},
		"a proxy on the old port": {pod(moved+probe, "{name: s, args: ['--secure-listen-address=:8081']}"), ""},
		"another role has it":     {pod(kedaImage + "args: ['--health-probe-bind-address=:1', --port=8081], " + probe), ""},
		"an unknown server":       {pod("image: own, args: ['--health-probe-bind-address=:1'], " + probe), ""},
		"an operator's template": {
			ruletest.Released("", `{apiVersion: example.test/v1, kind: App, metadata: {name: a, namespace: ns}, spec: {template: {spec: {containers: [{name: a, image: b, `+named+`}]}}}}`), "",
		},
	})
}

func TestUsersExtendThePortTables(t *testing.T) {
	engine, err := eval.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	options := evaltest.Object(t, `{servers: [{name: ours, images: [team/own], listeners: [{role: serving, port: 2020, flags: [--addr]}]}],
		nodePorts: [{name: the log agent, port: 2020}]}`).Manifest
	result, err := engine.Judge(t.Context(), eval.Request{
		Cluster: evaltest.Cluster(t, onHost("Deployment", "admit", "", "image: mirror.test/team/own:1")),
		Rules: map[string]config.Rule{
			"webhook-port-unset": {Options: options}, "host-port-conflict": {Options: options},
			"host-port-rollout-deadlock": {Severity: model.Off}, "reference-unresolved": {Severity: model.Off},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Verdicts) != 2 || !strings.Contains(result.Verdicts[0].Message, "the log agent") || result.Verdicts[1].Remedy.FlagValue != ":22020" {
		t.Errorf("got %+v", result.Verdicts)
	}
}

func TestBadOptionsAreRefusedAtTheirLine(t *testing.T) {
	settings, err := config.Parse(".gitlint.yaml", []byte(`version: 1
rules:
  hook-undersized: {minimum: lots}
  webhook-port-unset: {servers: [{image: a}]}
  host-port-conflict: {nodePorts: [{name: a, port: 1}]}
`))
	if err != nil {
		t.Fatal(err)
	}
	const want = `.gitlint.yaml:3: the option "minimum" of hook-undersized: "lots" is not a quantity such as 32Mi
.gitlint.yaml:4: the option "servers" of webhook-port-unset: unknown field "image"`
	engine, err := eval.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(settings.CheckOptions(engine.CheckOption)); got != want {
		t.Errorf("got %s", got)
	}
}

// BenchmarkHooksAndPorts has 1,000 objects, each of which these rules must read.
func BenchmarkHooksAndPorts(b *testing.B) {
	var documents []string
	for i := range 200 {
		named := strings.NewReplacer("admit", fmt.Sprint("admit-", i), "name: w}", fmt.Sprintf("name: w-%d}", i)).Replace
		documents = append(documents, named(admitWebhook), named(admitService("{port: 443, targetPort: 9443}")),
			named(onHost("Deployment", "admit", "", "args: [--secure-port=9443], ports: [{containerPort: 9443}]")),
			named(ruletest.Core("ServiceAccount", "admit", "pre-install")),
			named(ruletest.Job("admit", "pre-install", "", `serviceAccountName: admit,
				containers: [{name: a, command: [sh, -c, "kubectl apply -f x"], resources: {limits: {memory: 1Gi}}}]`)))
	}
	request := eval.Request{Cluster: evaltest.Cluster(b, documents...)}
	engine, err := eval.New(nil, nil)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if result, err := engine.Judge(b.Context(), request); err != nil || len(result.Verdicts) > 0 {
			b.Fatal(len(result.Verdicts), err)
		}
	}
}
