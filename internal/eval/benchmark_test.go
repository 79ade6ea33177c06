package eval

import (
	"fmt"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
)

// benchmarkApp is ten objects of a healthy application, whose number replaces each %[1]d.
const benchmarkApp = `
{apiVersion: v1, kind: Namespace, metadata: {name: n%[1]d, labels: {pod-security.kubernetes.io/enforce: baseline}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute, namespace: n%[1]d}, spec: {hard: {requests.cpu: 8, limits.memory: 8Gi}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: n%[1]d, labels: {app.kubernetes.io/name: app%[1]d}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: n%[1]d}, data: {mode: live}}
---
{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: n%[1]d}, stringData: {token: example}}
---
{apiVersion: v1, kind: Service, metadata: {name: app, namespace: n%[1]d}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: app, namespace: n%[1]d}, rules: [{verbs: [get], resources: [pods]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: n%[1]d, labels: {app.kubernetes.io/name: app%[1]d}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: app
      containers:
        - name: web
          image: example.test/web:1.0.0
          args: [--port=8080]
          envFrom: [{configMapRef: {name: app}}, {secretRef: {name: app}}]
          ports: [{name: http, containerPort: 8080}]
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
        - {name: proxy, image: example.test/proxy:1.0.0, resources: {limits: {cpu: 100m, memory: 64Mi}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: n%[1]d}
spec: {template: {spec: {containers: [{name: db, image: example.test/db:1.0.0, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: sync, namespace: n%[1]d, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  template:
    spec:
      containers:
        - {name: sync, image: example.test/kubectl:1.34, command: [sh, -c, kubectl get pods], resources: {limits: {cpu: 1, memory: 1Gi}}}
`

func benchmarkCluster(tb testing.TB, objects int) *model.Cluster {
	tb.Helper()
	apps := make([]string, objects/10)
	for i := range apps {
		apps[i] = fmt.Sprintf(benchmarkApp, i)
	}
	return evaltest.Cluster(tb, apps...)
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		if _, err := New(nil, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		if _, err := compileBuiltin(nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkEvaluate(b *testing.B) {
	engine, err := New(nil, nil)
	if err != nil {
		b.Fatal(err)
	}
	for _, objects := range []int{1000, 10000} {
		b.Run(fmt.Sprint(objects, " objects"), func(b *testing.B) {
			request := Request{Cluster: benchmarkCluster(b, objects)}
			for b.Loop() {
				if result, err := engine.Judge(b.Context(), request); err != nil || len(result.Verdicts) > 0 {
					b.Fatal(result.Verdicts, err)
				}
			}
		})
	}
}
