package operators_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/facts/operators"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

const (
	limitsQuota   = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: ns}, spec: {hard: {limits.cpu: 90, limits.memory: 90Gi}}}`
	limitDefaults = `{apiVersion: v1, kind: LimitRange, metadata: {name: d, namespace: ns}, spec: {limits: [{type: Container, default: {cpu: 1, memory: 1Gi}}]}}`
	bothLimits    = "resources: {limits: {cpu: 1, memory: 1Gi}}"
)

func customResource(apiVersion, kind, spec string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: a, namespace: ns}, spec: {%s}}`, apiVersion, kind, spec)
}

func operatorDeployment(container string) string {
	return strings.Replace(ruletest.Workload("Deployment", "operator", "containers: [{name: a, "+container+"}]"), "namespace: ns", "namespace: system", 1)
}

func meshedNamespace(metadata string) string {
	return `{apiVersion: v1, kind: Namespace, metadata: {name: ns, ` + metadata + `}}`
}

func TestQuotaOnOperatorsPods(t *testing.T) {
	under := func(documents ...string) func(*ruletest.Cluster) {
		return ruletest.Released("", append(documents, limitsQuota)...)
	}
	prometheus := func(spec string) string { return customResource("monitoring.coreos.com/v1", "Prometheus", spec) }
	agent := func(spec string) string {
		return customResource("monitoring.grafana.com/v1alpha1", "GrafanaAgent", bothLimits+spec)
	}
	vmSingle := func(spec string) string {
		return customResource("operator.victoriametrics.com/v1beta1", "VMSingle", spec)
	}
	elastic := func(set string) string {
		return customResource("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "nodeSets: [{"+set+"}]")
	}
	web := func(annotations string) string {
		return strings.Replace(ruletest.Workload("Deployment", "a", "containers: [{name: a, "+bothLimits+"}]"), "labels:", "annotations: {"+annotations+"}, labels:", 1)
	}
	configMap := func(name, data string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `, namespace: system}, data: {` + data + `}}`
	}
	var (
		solr    = customResource("solr.apache.org/v1beta1", "SolrCloud", "customSolrKubeOptions: {podOptions: {"+bothLimits+"}}")
		knative = customResource("serving.knative.dev/v1", "Service", "template: {spec: {containers: [{image: a, "+bothLimits+"}]}}")
		pool    = `{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaNodePool, metadata: {name: p, namespace: ns, labels: {strimzi.io/cluster: a}}, spec: {}}`
		istio   = meshedNamespace("labels: {istio-injection: enabled}")
		linkerd = meshedNamespace("annotations: {linkerd.io/inject: enabled}")
	)
	ruletest.Run(t, "quota-missing-resources", map[string]ruletest.Case{
		"an unsized resource":      {under(prometheus("")), "warning a spec.resources"},
		"a sized one":              {under(prometheus(bothLimits)), ""},
		"a placeholder":            {under(prometheus("resources: " + model.UnknownMarker)), ""},
		"a LimitRange":             {under(prometheus(""), limitDefaults), ""},
		"no quota":                 {ruletest.Released("", prometheus("")), ""},
		"an optional container":    {under(prometheus(bothLimits + ", thanos: {}")), "warning a spec.thanos.resources"},
		"a container of one's own": {under(prometheus(bothLimits + ", containers: [{name: own, image: a}]")), "warning a spec.containers[0].resources"},
		"a flag drops the default": {under(prometheus(bothLimits), operatorDeployment("image: prometheus-operator, args: [--config-reloader-cpu-limit=0]")), "warning a spec"},
		"a flag sets it":           {under(prometheus(bothLimits), operatorDeployment("image: prometheus-operator, args: [--config-reloader-cpu-limit, '1']")), ""},
		"no field sizes it":        {under(agent("")), "warning a spec.containers"},
		"merged by name":           {under(agent(", containers: [{name: config-reloader, " + bothLimits + "}]")), ""},
		"defaults":                 {under(vmSingle("")), ""},
		"a request displaces them": {under(vmSingle("resources: {requests: {cpu: 1}}")), "warning a spec.resources"},
		"they are switched off":    {under(vmSingle("useDefaultResources: false")), "warning a spec.resources"},
		"defaults without CPU":     {under(elastic("name: a")), "warning a spec.nodeSets[0].resources"},
		"an inheriting init":       {under(elastic("podTemplate: {spec: {containers: [{name: elasticsearch, " + bothLimits + "}], initContainers: [{name: s, image: a}]}}")), ""},
		"an old operator":          {under(solr, operatorDeployment("image: 'apache/solr-operator:v0.5.1'")), "warning a spec.customSolrKubeOptions.podOptions.defaultInitContainerResources"},
		"a new operator":           {under(solr, operatorDeployment("image: 'apache/solr-operator:v0.9.0'")), ""},
		"Knative's sidecar":        {under(knative), "warning a spec.template"},
		"Knative's config":         {under(knative, configMap("config-deployment", "queue-sidecar-cpu-limit: '1', queue-sidecar-memory-limit: 1Gi")), ""},
		"Knative's feature":        {under(knative, configMap("config-features", "queueproxy.resource-defaults: enabled")), ""},
		"a node pool":              {under(pool), "warning p spec.resources"},
		"sized by its cluster":     {under(pool, customResource("kafka.strimzi.io/v1beta2", "Kafka", "kafka: {"+bothLimits+"}")), ""},
		"but not in v1":            {under(pool, customResource("kafka.strimzi.io/v1", "Kafka", "kafka: {"+bothLimits+"}")), "warning p spec.resources"},
		"Istio's defaults":         {under(istio, web("")), ""},
		"an annotation drops them": {under(istio, web("sidecar.istio.io/proxyCPU: 1m")), "warning a spec.template"},
		"Linkerd's proxy":          {under(linkerd, web("")), "warning a spec.template"},
		"Linkerd's config":         {under(linkerd, web(""), configMap("linkerd-config", `values: "proxy: {resources: {cpu: {limit: 1}, memory: {limit: 1Gi}}}"`)), ""},
		"opted out":                {under(linkerd, web("linkerd.io/inject: disabled")), ""},
	})
}

func TestLimitRangeOnSolverPods(t *testing.T) {
	issued := func(solver string) func(*ruletest.Cluster) {
		return ruletest.Released("", strings.Replace(limitDefaults, "default:", "min: {cpu: 50m}, default:", 1),
			customResource("cert-manager.io/v1", "Certificate", "issuerRef: {name: a}"),
			customResource("cert-manager.io/v1", "Issuer", "acme: {solvers: [{"+solver+"}]}"))
	}
	ruletest.Run(t, "limitrange-violation", map[string]ruletest.Case{
		"an HTTP solver": {issued("http01: {ingress: {}}"), "warning a spec.issuerRef"},
		"a sized one":    {issued("http01: {ingress: {podTemplate: {spec: {resources: {requests: {cpu: 50m}}}}}}"), ""},
		"a DNS solver":   {issued("dns01: {}"), ""},
	})
}

func TestQuotaOnRunningPods(t *testing.T) {
	running := func(change func(*model.LiveWorkload), documents ...string) func(*ruletest.Cluster) {
		return func(w *ruletest.Cluster) {
			ruletest.Released("", documents...)(w)
			workload := model.LiveWorkload{
				APIVersion: "apps/v1", Kind: "Deployment", Namespace: "ns", Name: "a",
				Containers: []model.LiveContainer{{Name: "prepare", List: "spec.template.spec.initContainers"}},
			}
			change(&workload)
			w.Live = &model.Snapshot{Workloads: []model.LiveWorkload{workload}}
		}
	}
	same := func(*model.LiveWorkload) {}
	ruletest.Run(t, "quota-missing-resources", map[string]ruletest.Case{
		"not in Git":        {running(same, limitsQuota), "error q spec.hard"},
		"a LimitRange":      {running(same, limitsQuota, limitDefaults), ""},
		"a scope":           {running(same, strings.Replace(limitsQuota, "hard:", "scopes: [NotTerminating], hard:", 1)), "warning q spec.hard"},
		"mended in Git":     {running(same, limitsQuota, ruletest.Workload("Deployment", "a", "containers: [{name: a, "+bothLimits+"}]")), ""},
		"a ReplicaSet":      {running(func(w *model.LiveWorkload) { w.Kind = "ReplicaSet" }, limitsQuota), ""},
		"sized as a whole":  {running(func(w *model.LiveWorkload) { w.PodResources = true }, limitsQuota), ""},
		"another namespace": {running(func(w *model.LiveWorkload) { w.Namespace = "other" }, limitsQuota), ""},
		"a release's":       {running(func(w *model.LiveWorkload) { w.Managers = []model.FieldManager{{Name: "helm-controller"}} }, limitsQuota), ""},
	})
}

func TestJobSidecarNeverExits(t *testing.T) {
	const found = "warning a spec.template.metadata"
	job := func(metadata, pod string) string {
		return strings.Replace(ruletest.Job("a", "pre-install", "", "restartPolicy: Never, "+pod), "template: {", "template: {metadata: {"+metadata+"}, ", 1)
	}
	on := func(minor int, documents ...string) func(*ruletest.Cluster) {
		return func(w *ruletest.Cluster) {
			ruletest.Released("", documents...)(w)
			w.Kube.Minor = minor
		}
	}
	istio, linkerd := meshedNamespace("labels: {istio-injection: enabled}"), meshedNamespace("annotations: {linkerd.io/inject: enabled}")
	ruletest.Run(t, "job-sidecar-never-exits", map[string]ruletest.Case{
		"Istio":                {on(30, istio, job("", "")), found},
		"a revision":           {on(30, meshedNamespace("labels: {istio.io/rev: b}"), job("", "")), found},
		"ambient mode":         {on(30, meshedNamespace("labels: {istio.io/dataplane-mode: ambient}"), job("", "")), ""},
		"opted out":            {on(30, istio, job("annotations: {sidecar.istio.io/inject: 'false'}", "")), ""},
		"the host network":     {on(30, istio, job("", "hostNetwork: true")), ""},
		"a script stops it":    {on(30, istio, job("", "containers: [{name: a, args: ['curl -XPOST localhost:15020/quitquitquit']}]")), ""},
		"native by default":    {on(33, istio, job("", "")), ""},
		"an old Istio":         {on(33, istio, job("", ""), operatorDeployment("image: 'istio/pilot:1.26.2'")), found},
		"native by a variable": {on(30, istio, job("", ""), operatorDeployment("image: 'istio/pilot:1.26.2', env: [{name: ENABLE_NATIVE_SIDECARS, value: 'true'}]")), ""},
		"a Deployment":         {on(30, istio, ruletest.Workload("Deployment", "a", "")), ""},
		"Linkerd":              {on(33, linkerd, job("", "")), found},
		"Linkerd, made native": {on(33, linkerd, job("annotations: {config.alpha.linkerd.io/proxy-enable-native-sidecar: 'true'}", "")), ""},
	})
}

func TestUsersExtendTheOperatorTable(t *testing.T) {
	options := evaltest.Object(t, `{operators: [{name: ours, group: example.test, kinds: [Queue], containers: [{name: b, init: true, sizedBy: [setUp.resources]}]}]}`).Manifest
	verdicts := ruletest.Verdicts(t, "quota-missing-resources", eval.Request{
		Cluster: evaltest.Cluster(t, limitsQuota, customResource("example.test/v1", "Queue", "")),
		Rules:   map[string]config.Rule{"quota-missing-resources": {Options: options}},
	})
	const want = `ours adds init container "b" without limits.cpu and limits.memory, so ResourceQuota q refuses the pods`
	if len(verdicts) != 1 || verdicts[0].Message != want || !strings.HasPrefix(verdicts[0].Help, "set spec.setUp.resources") {
		t.Errorf("got %+v", verdicts)
	}
}

func TestOperatorTable(t *testing.T) {
	table, err := operators.Table.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, operator := range table {
		if operator.Source == "" {
			t.Errorf("%s %v lacks a source", operator.Name, operator.Kinds)
		}
	}
	for entry, want := range map[string]string{
		"{name: a, containers: [{name: b}]}":                                   "either a group and kinds or injects",
		"{name: a, group: g, kinds: [K], containers: [{name: b, fills: all}]}": `fills is "all"`,
		"{name: a, injects: {when: [{podLabels: 'a in'}]}}":                    "unable to parse requirement",
	} {
		if _, err := operators.Table.Parse(evaltest.Object(t, "{o: ["+entry+"]}").Manifest["o"]); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}
