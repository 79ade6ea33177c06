package changes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
)

// admitted adds to a request what the API server says to its cluster.
func admitted(t *testing.T, request eval.Request) eval.Request {
	t.Helper()
	answers, err := admit.New(nil).Check(t.Context(), admit.Input{Head: request.Cluster, Base: request.Base})
	if err != nil {
		t.Fatal(err)
	}
	request.Answers = answers
	return request
}

// verdictsOf spells each verdict of one rule as its severity and path.
func verdictsOf(t *testing.T, rule string, request eval.Request) []string {
	t.Helper()
	var found []string
	for _, verdict := range ruletest.Verdicts(t, rule, request) {
		found = append(found, fmt.Sprint(verdict.Severity, " ", verdict.At.Path))
	}
	return found
}

func TestImmutableFields(t *testing.T) {
	object := func(apiVersion, kind, body string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x, namespace: team, annotations: {a: b}}, %s}", apiVersion, kind, body)
	}
	var (
		pod        = "template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: 'c:1'}]}}"
		deployment = object("apps/v1", "Deployment", "spec: {replicas: 1, selector: {matchLabels: {app: x}}, "+pod+"}")
		set        = object("apps/v1", "StatefulSet", "spec: {serviceName: db, selector: {matchLabels: {app: x}}, "+pod+
			", volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}")
		job     = object("batch/v1", "Job", "spec: {backoffLimit: 1, template: {spec: {restartPolicy: Never, containers: [{name: c, image: 'c:1'}]}}}")
		binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: {kind: Role, name: view}, subjects: [{kind: User, name: ann}]")
		claim   = object("v1", "PersistentVolumeClaim", "spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}")
		service = object("v1", "Service", "spec: {type: ClusterIP, ports: [{port: 80}]}")
		sealed  = object("v1", "Secret", "immutable: true, stringData: {key: old}")
	)
	const force, storage = "kustomize.toolkit.fluxcd.io/force: enabled", "spec.resources.requests.storage"
	with := func(base, old, now string) string { return strings.Replace(base, old, now, 1) }
	for name, test := range map[string]struct{ base, old, now, want string }{
		"selector":               {deployment, "app: x", "app: z", "error spec.selector.matchLabels.app"},
		"replicas":               {deployment, "replicas: 1", "replicas: 2", ""},
		"placeholder":            {deployment, "app: x", "app: gitlint-unknown", ""},
		"forced":                 {with(deployment, "a: b", force), "app: x", "app: z", ""},
		"created once":           {with(deployment, "a: b", "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent"), "app: x", "app: z", ""},
		"service name":           {set, "serviceName: db", "serviceName: data", "error spec.serviceName"},
		"claim template":         {set, "1Gi", "2Gi", "error spec.volumeClaimTemplates[0]." + storage},
		"forced claim template":  {with(set, "a: b", force), "1Gi", "2Gi", "error spec.volumeClaimTemplates[0]." + storage},
		"respelled size":         {set, "1Gi", "1073741824", ""},
		"stated default":         {set, "serviceName: db", "serviceName: db, podManagementPolicy: OrderedReady", ""},
		"job image":              {job, "c:1", "c:2", "error spec.template.spec.containers[0].image"},
		"job retries":            {job, "backoffLimit: 1", "backoffLimit: 3", ""},
		"job's stated default":   {job, "name: c,", "name: c, imagePullPolicy: IfNotPresent,", ""},
		"expiring job":           {with(job, "backoffLimit", "ttlSecondsAfterFinished"), "c:1", "c:2", "warning spec.template.spec.containers[0].image"},
		"hook":                   {with(job, "a: b", "helm.sh/hook: pre-upgrade"), "c:1", "c:2", ""},
		"role":                   {binding, "name: view", "name: edit", "error roleRef.name"},
		"subjects":               {binding, "ann", "bob", ""},
		"storage class":          {claim, "fast", "slow", "error spec.storageClassName"},
		"first storage class":    {with(claim, "storageClassName: fast, ", ""), "spec: {", "spec: {storageClassName: fast, ", "warning spec.storageClassName"},
		"storage class removed":  {claim, "storageClassName: fast, ", "", "error spec.storageClassName"},
		"claim shrinks":          {claim, "2Gi", "1Gi", "error " + storage},
		"claim grows":            {claim, "2Gi", "3Gi", ""},
		"headless":               {service, "type: ClusterIP", "clusterIP: None", "error spec.clusterIP"},
		"immutable data":         {sealed, "old", "new", "error data.key"},
		"encoded data":           {sealed, "stringData: {key: old}", "type: Opaque, data: {key: b2xk}", ""},
		"encrypted data":         {sealed, "old", "gitlint-unknown", ""},
		"data becomes immutable": {with(sealed, "true", "false"), "false, stringData: {key: old}", "true, stringData: {key: new}", ""},
		"secret type":            {sealed, "immutable", "type: kubernetes.io/tls, immutable", "error type"},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(test.base, test.old) {
				t.Fatalf("the base lacks %q", test.old)
			}
			request := admitted(t, eval.Request{Base: evaltest.Cluster(t, test.base), Cluster: evaltest.Cluster(t, with(test.base, test.old, test.now))})
			if got := strings.Join(verdictsOf(t, "immutable-field-changed", request), "; "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestLimitFollowsWorkloads(t *testing.T) {
	workload := func(kind, name, container, image, limit string) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: team},
  spec: {template: {spec: {containers: [{name: %s, image: "%s", resources: {limits: {%s}}}]}}}}`, kind, name, container, image, limit)
	}
	web := workload("Deployment", "web", "web", "web:1", "memory: 1Gi")
	worker := workload("Deployment", "worker", "web", "web:1", "memory: 1Gi")
	moved := func(document string) string {
		return strings.Replace(document, "namespace: team", "namespace: shop", 1)
	}
	const defaults = `{apiVersion: v1, kind: LimitRange, metadata: {name: d, namespace: team}, spec: {limits: [{type: Container, default: {memory: 256Mi}}]}}`
	for name, test := range map[string]struct {
		base, head []string
		fires      bool
	}{
		"lowered":      {[]string{web}, []string{workload("Deployment", "web", "web", "web:1", "memory: 1G")}, true},
		"renamed":      {[]string{web}, []string{workload("Deployment", "shop", "shop", "web:2", "memory: 1G")}, true},
		"another kind": {[]string{web}, []string{workload("StatefulSet", "web", "web", "web:1", "memory: 1G")}, true},
		"another namespace": {
			[]string{web, worker},
			[]string{moved(workload("Deployment", "web", "web", "web:1", "memory: 1G")), moved(worker)}, true,
		},
		"first limit":              {[]string{workload("Deployment", "web", "web", "web:1", "")}, []string{web}, true},
		"falls to a default":       {[]string{web, defaults}, []string{workload("Deployment", "web", "web", "web:1", ""), defaults}, true},
		"respelled":                {[]string{web}, []string{workload("Deployment", "web", "web", "web:1", "memory: 1024Mi")}, false},
		"removed":                  {[]string{web}, []string{workload("Deployment", "web", "web", "web:1", "")}, false},
		"lifted by a zero":         {[]string{web}, []string{workload("Deployment", "web", "web", "web:1", "memory: 0")}, false},
		"first limit after a zero": {[]string{workload("Deployment", "web", "web", "web:1", "memory: 0")}, []string{web}, true},
		"new container":            {[]string{web}, []string{workload("Deployment", "web", "proxy", "proxy:1", "memory: 1G")}, false},
		"another app":              {[]string{web}, []string{workload("Deployment", "cache", "web", "redis:8", "memory: 1G")}, false},
		"second copy":              {[]string{web}, []string{web, workload("Deployment", "canary", "web", "web:1", "memory: 1G")}, false},
		"unknown before":           {[]string{workload("Deployment", "web", "web", "web:1", "memory: gitlint-unknown")}, []string{web}, false},
	} {
		t.Run(name, func(t *testing.T) {
			got := verdictsOf(t, "limit-lowered", eval.Request{Base: evaltest.Cluster(t, test.base...), Cluster: evaltest.Cluster(t, test.head...)})
			if warns := len(got) == 1 && strings.HasPrefix(got[0], "warning"); test.fires && !warns || !test.fires && len(got) > 0 {
				t.Errorf("got %q", got)
			}
		})
	}
}
