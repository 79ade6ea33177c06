# Containers that operators make and meshes inject. The option `operators` of quota-missing-resources
# takes more entries of this form; that rule's page describes the keys. A source is a path in a GitHub
# repository. Where a pod's init containers get the main container's resources, only that one is listed.

- name: kubeless
  source: vmware-archive/kubeless pkg/utils/kubelessutil.go
  group: kubeless.io
  kinds: [Function]
  containers:
    - {name: prepare, init: true, sizedBy: ["deployment.spec.template.spec.initContainers[].resources"]}
    - {name: function, sizedBy: ["deployment.spec.template.spec.containers[].resources"]}

- name: Knative
  source: knative/serving pkg/reconciler/revision/resources/queue.go, pkg/deployment/config.go
  group: serving.knative.dev
  kinds: [Service, Configuration]
  at: spec.template
  containers:
    - name: queue-proxy
      defaults: {requests: {cpu: 25m}}
      settings:
        - {field: "metadata.annotations[queue.sidecar.serving.knative.dev/{resource}-resource-{side}]"}
        - {kind: ConfigMap, name: config-deployment, field: "data.queue-sidecar-{resource}-{side}"}
        - {group: operator.knative.dev, kind: KnativeServing, field: "spec.config.*deployment.queue-sidecar-{resource}-{side}"}
        - {keys: &not-cpu-request [requests.memory, limits.cpu, limits.memory], field: "metadata.annotations[queue.sidecar.serving.knative.dev/resource*ercentage]"}
        - {keys: *not-cpu-request, kind: ConfigMap, name: config-features, field: "data[queueproxy.resource-defaults]", offWith: [disabled, allowed]}
        - {keys: *not-cpu-request, group: operator.knative.dev, kind: KnativeServing, field: "spec.config.*features[queueproxy.resource-defaults]", offWith: [disabled, allowed]}

- name: the Prometheus operator
  source: prometheus-operator/prometheus-operator pkg/prometheus/server/statefulset.go, cmd/operator/main.go
  images: [prometheus-operator]
  group: monitoring.coreos.com
  kinds: [Prometheus, PrometheusAgent]
  merges: ""
  containers:
    - {name: prometheus, sizedBy: [resources]}
    - {name: thanos-sidecar, when: thanos, sizedBy: [thanos.resources]}
    - &reloader
      name: config-reloader
      defaults: &reloader-defaults {requests: {cpu: 10m, memory: 50Mi}, limits: {cpu: 10m, memory: 50Mi}}
      settings: &reloader-flags [{flag: "--config-reloader-{resource}-{side}", offWith: ["0"]}]
    - &init-reloader {name: init-config-reloader, init: true, defaults: *reloader-defaults, settings: *reloader-flags}

- name: the Prometheus operator
  source: prometheus-operator/prometheus-operator pkg/alertmanager/statefulset.go
  images: [prometheus-operator]
  group: monitoring.coreos.com
  kinds: [Alertmanager]
  merges: ""
  containers:
    - {name: alertmanager, sizedBy: [resources], defaults: {requests: {memory: 200Mi}}}
    - *reloader
    - *init-reloader

- name: the Prometheus operator
  source: prometheus-operator/prometheus-operator pkg/thanos/statefulset.go
  images: [prometheus-operator]
  group: monitoring.coreos.com
  kinds: [ThanosRuler]
  merges: ""
  containers:
    - {name: thanos-ruler, sizedBy: [resources], defaults: {requests: {memory: 200Mi}}}
    - *reloader

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMAgent]
  merges: ""
  containers:
    - name: vmagent
      sizedBy: [resources]
      defaults: {requests: {cpu: 50m, memory: 200Mi}, limits: {cpu: 200m, memory: 500Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources
    - &vm-reloader
      name: config-reloader
      since: "0.55" # Before, it had limits by default.
      sizedBy: [configReloaderResources]
      settings: [{env: "VM_CONFIG_RELOADER_{side}_{resource}", offWith: [unlimited]}]
      defaults: {requests: {cpu: 10m, memory: 25Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMAlert]
  merges: ""
  containers:
    - name: vmalert
      sizedBy: [resources]
      defaults: {requests: {cpu: 50m, memory: 200Mi}, limits: {cpu: 200m, memory: 500Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources
    - *vm-reloader

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMAlertmanager]
  merges: ""
  containers:
    - name: alertmanager
      sizedBy: [resources]
      defaults: {requests: {cpu: 30m, memory: 56Mi}, limits: {cpu: 100m, memory: 256Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources
    - *vm-reloader

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMAuth]
  merges: ""
  containers:
    - name: vmauth
      sizedBy: [resources]
      defaults: {requests: {cpu: 50m, memory: 100Mi}, limits: {cpu: 200m, memory: 300Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources
    - *vm-reloader

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMSingle]
  merges: ""
  containers:
    - name: vmsingle
      sizedBy: [resources]
      defaults: {requests: {cpu: 150m, memory: 500Mi}, limits: {cpu: 1200m, memory: 1500Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMCluster]
  at: spec.vmselect
  merges: ""
  containers:
    - name: vmselect
      sizedBy: [resources]
      defaults: {requests: {cpu: 100m, memory: 500Mi}, limits: {cpu: 500m, memory: 1000Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMCluster]
  at: spec.vminsert
  merges: ""
  containers:
    - name: vminsert
      sizedBy: [resources]
      defaults: {requests: {cpu: 150m, memory: 200Mi}, limits: {cpu: 500m, memory: 500Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/controller/operator/factory/build/container.go, docs/env.md
  images: [victoriametrics/operator]
  group: operator.victoriametrics.com
  kinds: [VMCluster]
  at: spec.vmstorage
  merges: ""
  containers:
    - name: vmstorage
      sizedBy: [resources]
      defaults: {requests: {cpu: 250m, memory: 500Mi}, limits: {cpu: 1000m, memory: 1500Mi}}
      fills: resources
      defaultsSwitch: useDefaultResources

- name: the Grafana Agent operator
  source: grafana/agent static/operator/resources_pod_template.go
  group: monitoring.grafana.com
  kinds: [GrafanaAgent]
  merges: ""
  containers:
    - {name: grafana-agent, sizedBy: [resources]}
    - {name: config-reloader}

- name: CloudNativePG
  source: cloudnative-pg/cloudnative-pg pkg/specs/pods.go, pkg/specs/containers.go
  group: postgresql.cnpg.io
  kinds: [Cluster]
  containers:
    - {name: postgres, sizedBy: [resources]}

- name: CloudNativePG
  source: cloudnative-pg/cloudnative-pg pkg/specs/pgbouncer/deployments.go
  group: postgresql.cnpg.io
  kinds: [Pooler]
  unless: spec.template.spec.resources
  merges: template.spec
  containers:
    - {name: pgbouncer}
    - {name: bootstrap-controller, init: true}

- name: Strimzi
  source: strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/model/KafkaPool.java
  group: kafka.strimzi.io
  kinds: [KafkaNodePool]
  containers:
    - name: kafka
      sizedBy: [resources]
      fills: empty
      settings:
        - group: kafka.strimzi.io
          version: v1beta2 # In v1 a pool has only its own resources.
          kind: Kafka
          nameFrom: metadata.labels[strimzi.io/cluster]
          field: spec.kafka.resources.{side}s.{resource}

- name: Strimzi
  source: strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/model/KafkaCluster.java
  group: kafka.strimzi.io
  kinds: [Kafka]
  unless: metadata.annotations[strimzi.io/node-pools]
  containers:
    - {name: kafka, when: kafka.replicas, sizedBy: [kafka.resources]}
    - {name: zookeeper, when: zookeeper, sizedBy: [zookeeper.resources]}

- name: Strimzi
  source: strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/model/{EntityTopicOperator,EntityUserOperator,CruiseControl,KafkaExporter}.java
  group: kafka.strimzi.io
  kinds: [Kafka]
  containers:
    - {name: topic-operator, when: entityOperator.topicOperator, sizedBy: [entityOperator.topicOperator.resources]}
    - {name: user-operator, when: entityOperator.userOperator, sizedBy: [entityOperator.userOperator.resources]}
    - {name: cruise-control, when: cruiseControl, sizedBy: [cruiseControl.resources]}
    - {name: kafka-exporter, when: kafkaExporter, sizedBy: [kafkaExporter.resources]}

- name: Strimzi
  source: strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/model/KafkaConnectCluster.java
  group: kafka.strimzi.io
  kinds: [KafkaConnect, KafkaMirrorMaker2]
  containers:
    - {name: connect, sizedBy: [resources]}

- name: Strimzi
  source: strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/model/KafkaBridgeCluster.java
  group: kafka.strimzi.io
  kinds: [KafkaBridge]
  containers:
    - {name: bridge, sizedBy: [resources]}

- name: ECK
  source: elastic/cloud-on-k8s pkg/controller/elasticsearch/nodespec/defaults.go
  group: elasticsearch.k8s.elastic.co
  kinds: [Elasticsearch]
  at: spec.nodeSets[]
  merges: podTemplate.spec
  inheritsInit: true
  containers:
    - {name: elasticsearch, sizedBy: [resources], fills: empty, defaults: {requests: {memory: 2Gi}, limits: {memory: 2Gi}}}

- name: ECK
  source: elastic/cloud-on-k8s pkg/controller/kibana/pod.go
  group: kibana.k8s.elastic.co
  kinds: [Kibana]
  merges: podTemplate.spec
  inheritsInit: true
  containers:
    - {name: kibana, sizedBy: [resources], fills: empty, defaults: {requests: {memory: 2Gi}, limits: {memory: 2Gi}}}

- name: ECK
  source: elastic/cloud-on-k8s pkg/controller/apmserver/pod.go
  group: apm.k8s.elastic.co
  kinds: [ApmServer]
  merges: podTemplate.spec
  inheritsInit: true
  containers:
    - {name: apm-server, sizedBy: [resources], fills: empty, defaults: {requests: {memory: 512Mi}, limits: {memory: 512Mi}}}

- name: ECK
  source: elastic/cloud-on-k8s pkg/controller/enterprisesearch/pod.go
  group: enterprisesearch.k8s.elastic.co
  kinds: [EnterpriseSearch]
  merges: podTemplate.spec
  inheritsInit: true
  containers:
    - {name: enterprise-search, sizedBy: [resources], fills: empty, defaults: {requests: {memory: 4Gi}, limits: {memory: 4Gi}}}

- name: the Solr operator
  source: apache/solr-operator controllers/util/solr_util.go
  images: [solr-operator]
  group: solr.apache.org
  kinds: [SolrCloud]
  merges: customSolrKubeOptions.podOptions
  containers:
    - {name: solrcloud-node, sizedBy: [customSolrKubeOptions.podOptions.resources]}
    - name: cp-solr-xml
      init: true
      sizedBy: [customSolrKubeOptions.podOptions.defaultInitContainerResources]
      defaults: {requests: {cpu: 50m, memory: 50M}, limits: {cpu: 50m, memory: 50M}}
      fills: empty
      defaultsSince: "0.6"

- name: the Solr operator
  source: apache/solr-operator controllers/util/prometheus_exporter_util.go
  group: solr.apache.org
  kinds: [SolrPrometheusExporter]
  merges: customKubeOptions.podOptions
  containers:
    - {name: solr-prometheus-exporter, sizedBy: [customKubeOptions.podOptions.resources]}

- name: cert-manager
  source: cert-manager/cert-manager pkg/issuer/acme/http/pod.go, internal/apis/config/controller/v1alpha1/defaults.go
  images: [cert-manager-controller]
  group: cert-manager.io
  kinds: [Certificate]
  at: spec.issuerRef
  onlyWith:
    - {group: cert-manager.io, kind: Issuer, nameFrom: spec.issuerRef.name, field: "spec.acme.solvers[].http01"}
    - {group: cert-manager.io, kind: ClusterIssuer, nameFrom: spec.issuerRef.name, field: "spec.acme.solvers[].http01"}
  containers:
    - name: acmesolver
      defaults: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 100m, memory: 64Mi}}
      settings:
        - {group: cert-manager.io, kind: ClusterIssuer, nameFrom: spec.issuerRef.name, field: &solver "spec.acme.solvers[].http01.*.podTemplate.spec.resources.{side}s.{resource}"}
        - {group: cert-manager.io, kind: Issuer, nameFrom: spec.issuerRef.name, field: *solver}
        - {keys: [requests.cpu, requests.memory], flag: "--acme-http01-solver-resource-request-{resource}"}
        - {keys: [limits.cpu, limits.memory], flag: "--acme-http01-solver-resource-limits-{resource}"}

- name: Istio
  source: istio/istio manifests/charts/istio-control/istio-discovery, pkg/kube/inject/webhook.go
  images: [pilot]
  merges: spec
  injects:
    when:
      - {namespaceLabels: istio-injection=enabled}
      - {namespaceLabels: "istio.io/rev,!istio-injection"}
      - {namespaceLabels: "!istio-injection", podLabels: sidecar.istio.io/inject=true}
      - {namespaceLabels: "!istio-injection", podLabels: istio.io/rev}
    unless:
      - {podLabels: sidecar.istio.io/inject=false}
      - {podLabels: "!sidecar.istio.io/inject", podAnnotations: sidecar.istio.io/inject=false}
    never: {kind: ConfigMap, name: istio-sidecar-injector*, field: data.config, inside: neverInjectSelector}
    asking: [{podLabels: sidecar.istio.io/inject=true}, {podAnnotations: sidecar.istio.io/inject=true}]
    optOut: 'the label sidecar.istio.io/inject: "false"'
    stoppedBy: [quitquitquit, scuttle, ISTIO_QUIT_API]
    native:
      - {field: "metadata.annotations[sidecar.istio.io/nativeSidecar]"}
      - {env: ENABLE_NATIVE_SIDECARS}
    nativeSince: "1.27"
    nativeKube: 33
  containers:
    - name: istio-proxy
      defaults: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 2000m, memory: 1024Mi}}
      fills: empty
      settings:
        - {keys: [limits.memory], field: "metadata.annotations[sidecar.istio.io/proxyMemoryLimit]"}
        - {keys: [limits.cpu], field: "metadata.annotations[sidecar.istio.io/proxyCPULimit]"}
        - {keys: [requests.memory], field: "metadata.annotations[sidecar.istio.io/proxyMemory]"}
        - {keys: [requests.cpu], field: "metadata.annotations[sidecar.istio.io/proxyCPU]"}
        - {kind: ConfigMap, name: istio-sidecar-injector*, field: data.values, inside: "global.proxy.resources.{side}s.{resource}"}

- name: Linkerd
  source: linkerd/linkerd2 charts/linkerd-control-plane/values.yaml, pkg/k8s/labels.go
  merges: spec
  injects:
    when:
      - {podAnnotations: "linkerd.io/inject in (enabled,ingress)"}
      - {namespaceAnnotations: "linkerd.io/inject in (enabled,ingress)"}
    unless:
      - {podAnnotations: linkerd.io/inject=disabled}
      - {namespaceLabels: config.linkerd.io/admission-webhooks=disabled}
    optOut: "the annotation linkerd.io/inject: disabled"
    stoppedBy: [linkerd-await, "4191/shutdown"]
    native:
      - {field: "metadata.annotations[config.*linkerd.io/proxy-enable-native-sidecar]"}
      - {kind: Namespace, nameFrom: metadata.namespace, field: "metadata.annotations[config.*linkerd.io/proxy-enable-native-sidecar]"}
      - {kind: ConfigMap, name: linkerd-config, field: data.values, inside: proxy.nativeSidecar}
  containers:
    - name: linkerd-proxy
      settings:
        - {field: "metadata.annotations[config.linkerd.io/proxy-{resource}-{side}]"}
        - {kind: Namespace, nameFrom: metadata.namespace, field: "metadata.annotations[config.linkerd.io/proxy-{resource}-{side}]"}
        - {kind: ConfigMap, name: linkerd-config, field: data.values, inside: "proxy.resources.{resource}.{side}"}
