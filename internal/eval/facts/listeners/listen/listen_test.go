package listen

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/facts"
)

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// listeners spells what a container listens on as "role address:port source", with "…" for more.
func listeners(t *testing.T, fields string) string {
	t.Helper()
	servers, err := Servers.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	rendered := evaltest.Cluster(t, "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{"+fields+"}]}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {port: '7000'}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {port: '7000'}}")
	result := Read(facts.RevisionOf(rendered).Containers[0], false, servers)
	var spelt []string
	for _, l := range result.Listeners {
		spelt = append(spelt, fmt.Sprintf("%s %s:%d %s", l.Role, l.Address, l.Port, l.Source))
	}
	if result.Partial {
		spelt = append(spelt, "…")
	}
	return strings.Join(spelt, ", ")
}

func TestRead(t *testing.T) {
	const (
		server  = "image: 'mirror.test/metrics-server@sha256:ab', "
		manager = "command: [/manager], ports: [{name: webhook-server, containerPort: 9443}], "
	)
	for fields, want := range map[string]string{
		server:                                              "serving :443 default",
		server + "args: [--secure-port=1]":                  "serving :1 flag",
		server + "args: [-secure-port, '1']":                "serving :1 flag",
		server + "args: [--secure-port=0]":                  "",
		server + "command: [/start.sh]":                     "…",
		server + "args: [--secure-port=$(NO)]":              "…",
		server + "args: [--secure-port=1, --secure-port=2]": "serving :2 flag",
		server + "command: [sh, -c, 'sleep 1; exec /server --secure-port ${P:-1}']":                                 "serving :1 flag",
		server + "command: [sh, -c, '/server --secure-port=1 | tee log']":                                           "serving :1 flag",
		server + "command: [sh, -c, '/server --secure-port=1 & wait']":                                              "serving :1 flag",
		server + "args: [--secure-port=$(P)], env: [{name: P, valueFrom: {configMapKeyRef: {name: a, key: port}}}]": "serving :7000 flag",
		server + "args: [--secure-port=$(P)], env: [{name: P, valueFrom: {secretKeyRef: {name: a, key: port}}}]":    "…",

		"image: hashicorp/vault-k8s, env: [{name: AGENT_INJECT_LISTEN, value: ':1'}]":   "serving :1 env",
		"image: 'cert-manager-webhook:v1.15.0'":                                         "serving :6443 default, health :6080 default",
		"image: 'cert-manager-webhook:v1.16.0'":                                         "serving :6443 default, metrics :9402 default, health :6080 default",
		"image: cert-manager-webhook, args: [--config=/c.yaml]":                         "…",
		"image: 'kyverno/kyverno:v1.13.4', args: [--disableMetrics]":                    "serving :9443 default",
		"image: 'kyverno/kyverno:v1.14.0', args: [--disableMetrics]":                    "serving :9443 default, controller-runtime metrics :8080 default",
		"image: 'kyverno/kyverno:v1.15.0', args: [--controllerRuntimeMetricsAddress=0]": "serving :9443 default, metrics :8000 default",
		"image: grafana/rollout-operator":                                               "health :8001 default",
		"image: grafana/rollout-operator, args: [-server-tls.enabled=true]":             "serving :8443 default, health :8001 default",
		"image: external-secrets, args: [certcontroller]":                               "metrics :8080 default, health :8081 default",
		"image: not-metrics-server":                                                     "",

		manager:                              "serving :9443 guess, metrics :8080 guess",
		manager + "args: [--metrics-addr=0]": "serving :9443 guess",
		manager + "args: [--enable-metrics=false]":  "serving :9443 guess",
		manager + "args: [--config=/settings.yaml]": "serving :9443 declared",

		"args: ['--web.listen-address=[::]:1']":                          "serving :1 flag",
		"args: ['--health-addr=localhost:1']":                            "health 127.0.0.1:1 flag",
		"args: [--metrics-port=1, --metrics-bind-address=127.0.0.1]":     "metrics 127.0.0.1:1 flag",
		"args: [--redis-port=1, '--server=db:2', '--advertise-addr=:3']": "",
		"args: [--host=db, --port=1]":                                    "",
		"args: [--port=1], ports: [{containerPort: 1}]":                  "serving :1 flag",
		"readinessProbe: {tcpSocket: {port: 1}}":                         "health :1 probe",
		"readinessProbe: {httpGet: {host: 127.0.0.1, port: 10248}}":      "",
		"command: [sh, -c, 'nc -z --port 1 && exec /server --port 2']":   "serving :2 flag",
	} {
		if got := listeners(t, fields); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestApart(t *testing.T) {
	affinity := func(terms ...string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, " +
			strings.Join(terms, "}]}, {matchExpressions: [{key: pool, ") + "}]}]}}}"
	}
	place := func(pod string) *facts.Pod {
		return &facts.Pod{Labels: map[string]string{"app": "a"}, Spec: decode[corev1.PodSpec](t, "{"+pod+"}")}
	}
	other := place("nodeSelector: {pool: a}")
	for pod, want := range map[string]bool{
		"":                        false,
		"nodeSelector: {pool: a}": false,
		"nodeSelector: {pool: b}": true,
		"nodeSelector: {kubernetes.io/os: windows}":               true,
		affinity("operator: In, values: [a, b]"):                  false,
		affinity("operator: NotIn, values: [a]"):                  true,
		affinity("operator: DoesNotExist"):                        true,
		affinity("operator: Exists"):                              false,
		affinity("operator: In, values: [b]", "operator: Exists"): false,
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: a}}}]}}": true,
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: b}}}]}}": false,
	} {
		if Apart(place(pod), other) != want || Apart(other, place(pod)) != want {
			t.Errorf("%s: want %t", pod, want)
		}
	}
}

func TestEachKnownServerNamesItsSource(t *testing.T) {
	servers, err := Servers.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, server := range servers {
		if server.Source == "" || len(server.Listeners) == 0 {
			t.Errorf("%s lacks a source or listeners", server.Name)
		}
	}
}

func TestBadEntriesAreRefused(t *testing.T) {
	for entry, want := range map[string]string{
		"{name: a}":           "entry 1: a server needs a name and images",
		"{name: a, image: b}": `unknown field "image"`,
		"{name: a, images: [b], listeners: [{role: c, port: 70000}]}": "a port up to 65535",
		"{name: a, images: [b], listeners: [{role: c, since: new}]}":  "not a version",
	} {
		if _, err := Servers.Parse(decode[[]any](t, "["+entry+"]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
	if _, err := NodePorts.Parse(decode[[]any](t, "[{name: a, port: 1, protocol: tcp}]")); err == nil {
		t.Error("a protocol in lower case passes")
	}
}
