# Servers whose built-in listeners are known. The option `servers` of webhook-port-unset takes more
# entries of this form; that rule's page describes the keys. A source is a path in a GitHub repository.

- name: KEDA's admission webhook
  source: kedacore/keda cmd/webhooks/main.go
  images: [keda-admission-webhooks]
  listeners:
    - {role: serving, port: 9443, flags: [--port]}
    - {role: metrics, port: 8080, flags: [--metrics-bind-address]}
    - {role: health, port: 8081, flags: [--health-probe-bind-address]}

- name: KEDA's metrics server
  source: kedacore/keda cmd/adapter/main.go; kubernetes/apiserver pkg/server/options/serving.go
  images: [keda-metrics-apiserver]
  listeners:
    - {role: serving, port: 443, flags: [--secure-port]}
    - {role: metrics, port: 8080, flags: [--port]}

- name: KEDA's operator
  source: kedacore/keda cmd/operator/main.go
  images: [kedacore/keda]
  listeners:
    - {role: metrics, port: 8080, flags: [--metrics-bind-address]}
    - {role: health, port: 8081, flags: [--health-probe-bind-address]}
    - {role: gRPC, port: 9666, flags: [--metrics-service-bind-address], since: "2.9", uncommon: true}

- name: cert-manager's controller
  source: cert-manager/cert-manager internal/apis/config/controller/v1alpha1/defaults.go
  images: [cert-manager-controller]
  configFlags: [--config]
  listeners:
    - {role: metrics, port: 9402, flags: [--metrics-listen-address], uncommon: true}
    - {role: health, port: 9403, flags: [--internal-healthz-listen-address], since: "1.12", uncommon: true}

- name: trust-manager
  source: cert-manager/trust-manager cmd/trust-manager/app/options/options.go
  images: [trust-manager]
  listeners:
    - {role: serving, port: 6443, flags: [--webhook-port]}
    - {role: metrics, port: 9402, flags: [--metrics-port], uncommon: true}
    - {role: health, port: 6060, flags: [--readiness-probe-port]}

- name: cert-manager's webhook
  source: cert-manager/cert-manager internal/apis/config/webhook/v1alpha1/defaults.go
  images: [cert-manager-webhook]
  configFlags: [--config]
  listeners:
    - {role: serving, port: 6443, flags: [--secure-port]}
    - {role: metrics, port: 9402, flags: [--metrics-listen-address], since: "1.16", uncommon: true}
    - {role: health, port: 6080, flags: [--healthz-port], uncommon: true}

- name: Kyverno's admission controller
  source: kyverno/kyverno cmd/kyverno/main.go, cmd/internal/flag.go
  images: [kyverno/kyverno]
  listeners:
    - {role: serving, port: 9443, flags: [--webhookServerPort]}
    - {role: metrics, port: 8000, flags: [--metricsPort], offWith: [--disableMetrics=true, --otelConfig=grpc]}
    - role: controller-runtime metrics
      port: 8080
      flags: [--controllerRuntimeMetricsAddress]
      since: "1.14"
      flagsSince: "1.14.4"

- name: Kyverno's background controller
  source: kyverno/kyverno cmd/background-controller/main.go, cmd/internal/flag.go
  images: [kyverno/background-controller]
  listeners:
    - {role: metrics, port: 8000, flags: [--metricsPort], offWith: [--disableMetrics=true, --otelConfig=grpc]}
    - {role: controller-runtime metrics, port: 8080, flags: [--controllerRuntimeMetricsAddress], since: "1.15"}

- name: Kyverno's reports controller
  source: kyverno/kyverno cmd/reports-controller/main.go, cmd/internal/flag.go
  images: [kyverno/reports-controller]
  listeners:
    - {role: metrics, port: 8000, flags: [--metricsPort], offWith: [--disableMetrics=true, --otelConfig=grpc]}

- name: Kyverno's cleanup controller
  source: kyverno/kyverno cmd/cleanup-controller/main.go, cmd/internal/flag.go
  images: [kyverno/cleanup-controller]
  listeners:
    - {role: serving, port: 9443, flags: [--cleanupServerPort, --webhookServerPort]}
    - {role: metrics, port: 8000, flags: [--metricsPort], offWith: [--disableMetrics=true, --otelConfig=grpc]}

- name: Gatekeeper
  source: open-policy-agent/gatekeeper main.go, pkg/metrics
  images: [openpolicyagent/gatekeeper, open-policy-agent/gatekeeper]
  listeners:
    - {role: serving, port: 443, flags: [--port], offWith: [--operation=audit]}
    - role: metrics
      port: 8888
      flags: [--prometheus-port]
      offWith: [--metrics-backend=opentelemetry, --metrics-backend=stackdriver]
    - {role: health, port: 9090, flags: [--health-addr]}

- name: the External Secrets webhook
  source: external-secrets/external-secrets cmd/controller/webhook.go
  images: [external-secrets]
  subcommand: webhook
  listeners:
    - {role: serving, port: 10250, flags: [--port]}
    - {role: metrics, port: 8080, flags: [--metrics-addr]}
    - {role: health, port: 8081, flags: [--healthz-addr]}

- name: the External Secrets certificate controller
  source: external-secrets/external-secrets cmd/controller/certcontroller.go
  images: [external-secrets]
  subcommand: certcontroller
  listeners:
    - {role: metrics, port: 8080, flags: [--metrics-addr]}
    - {role: health, port: 8081, flags: [--healthz-addr]}

- name: the External Secrets controller
  source: external-secrets/external-secrets cmd/controller/root.go
  images: [external-secrets/external-secrets]
  listeners:
    - {role: metrics, port: 8080, flags: [--metrics-addr]}
    - {role: health, port: 8082, flags: [--live-addr], since: "0.20"}

- name: the AWS Load Balancer Controller
  source: kubernetes-sigs/aws-load-balancer-controller pkg/config/runtime_config.go
  images: [aws-load-balancer-controller]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-bind-port]}
    - {role: metrics, port: 8080, flags: [--metrics-bind-addr]}
    - {role: health, port: 61779, flags: [--health-probe-bind-addr], uncommon: true}

- name: the App Mesh controller
  source: aws/aws-app-mesh-controller-for-k8s main.go
  images: [appmesh-controller]
  listeners:
    - {role: serving, port: 9443}
    - {role: metrics, port: 8080, flags: [--metrics-addr]}
    - {role: health, port: 61779, flags: [--health-probe-port], uncommon: true}

- name: the Prometheus operator
  source: prometheus-operator/prometheus-operator cmd/operator/main.go
  images: [prometheus-operator]
  listeners:
    - {role: serving, port: 8080, flags: [--web.listen-address]}

- name: the Prometheus operator's admission webhook
  source: prometheus-operator/prometheus-operator cmd/admission-webhook/main.go
  images: [prometheus-operator/admission-webhook]
  listeners:
    - {role: serving, port: 8443, flags: [--web.listen-address]}

- name: metrics-server
  source: kubernetes/apiserver pkg/server/options/serving.go
  images: [metrics-server]
  listeners:
    - {role: serving, port: 443, flags: [--secure-port]}

- name: prometheus-adapter
  source: kubernetes/apiserver pkg/server/options/serving.go
  images: [prometheus-adapter]
  listeners:
    - {role: serving, port: 443, flags: [--secure-port]}

- name: the OpenTelemetry operator
  source: open-telemetry/opentelemetry-helm-charts charts/opentelemetry-operator
  images: [opentelemetry-operator]
  configFlags: [--config-file]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-port], env: [WEBHOOK_PORT], offWith: [ENABLE_WEBHOOKS=false]}
    - {role: metrics, port: 8443, flags: [--metrics-addr], env: [METRICS_ADDR]}
    - {role: health, port: 8081, flags: [--health-probe-addr], env: [HEALTH_PROBE_ADDR]}

- name: CloudNativePG
  source: cloudnative-pg/cloudnative-pg internal/cmd/manager/controller/cmd.go
  images: [cloudnative-pg]
  subcommand: controller
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-port]}
    - {role: metrics, port: 8080, flags: [--metrics-bind-address]}

- name: the Vertical Pod Autoscaler's admission controller
  source: kubernetes/autoscaler vertical-pod-autoscaler/docs/flags.md
  images: [vpa-admission-controller]
  listeners:
    - {role: serving, port: 8000, flags: [--port]}
    - {role: metrics, port: 8944, flags: [--address], uncommon: true}

- name: the Vault agent injector
  source: hashicorp/vault-k8s subcommand/injector/flags.go
  images: [vault-k8s]
  listeners:
    - {role: serving, port: 8080, flags: [-listen], env: [AGENT_INJECT_LISTEN]}

- name: Capsule
  source: projectcapsule/capsule cmd/controller/main.go
  images: [projectcapsule/capsule, clastix/capsule]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-port]}
    - {role: metrics, port: 8080, flags: [--metrics-addr]}
    - {role: health, port: 10080, uncommon: true}

- name: the MariaDB operator's webhook
  source: mariadb-operator/mariadb-operator cmd/controller/webhook.go, cmd/controller/main.go
  images: [mariadb-operator]
  subcommand: webhook
  listeners:
    - {role: serving, port: 9443, flags: [--port]}
    - {role: metrics, port: 8080, flags: [--metrics-addr]}
    - {role: health, port: 8081, flags: [--health-addr]}

- name: the MariaDB operator
  source: mariadb-operator/mariadb-operator cmd/controller/main.go
  images: [mariadb-operator]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-port], onWith: [--webhook=true]}
    - {role: metrics, port: 8080, flags: [--metrics-addr]}
    - {role: health, flags: [--health-addr]}

- name: the VictoriaMetrics operator
  source: VictoriaMetrics/operator internal/manager/manager.go
  images: [victoriametrics/operator]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook.port], onWith: [--webhook.enable=true]}
    - {role: metrics, port: 8080, flags: [--metrics-bind-address, --metrics-addr]}
    - {role: health, port: 8081, flags: [--health-probe-bind-address, --http.readyListenAddr]}
    - {role: debug, port: 8435, flags: [--pprof-addr], uncommon: true}

- name: Kubewarden's controller
  source: kubewarden/kubewarden-controller cmd/controller/main.go
  images: [kubewarden-controller, kubewarden/adm-controller/controller]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-server-port]}
    - {role: metrics, port: 8088, flags: [--metrics-bind-address]}
    - {role: health, port: 8081, flags: [--health-probe-bind-address]}

- name: the Cluster API operator
  source: kubernetes-sigs/cluster-api-operator cmd/main.go
  images: [cluster-api-operator]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-port]}
    - {role: health, port: 9440, flags: [--health-addr]}

- name: Polaris's webhook
  source: FairwindsOps/polaris cmd/polaris/webhook.go
  images: [fairwinds/polaris, oss/polaris]
  subcommand: webhook
  listeners:
    - {role: serving, port: 9876, flags: [--port, -p], uncommon: true}
    - {role: metrics, port: 8080}

- name: Grafana's rollout operator
  source: grafana/rollout-operator cmd/rollout-operator/main.go
  images: [grafana/rollout-operator]
  listeners:
    - {role: serving, port: 8443, flags: [-server-tls.port], onWith: [-server-tls.enabled=true]}
    - {role: health, port: 8001, flags: [-server.port]}

- name: the Grafana operator
  source: grafana/grafana-operator main.go
  images: [grafana/grafana-operator]
  listeners: &scaffolded
    - {role: metrics, port: 8080, flags: [--metrics-bind-address]}
    - {role: health, port: 8081, flags: [--health-probe-bind-address]}

- name: the Redis operator
  source: OT-CONTAINER-KIT/redis-operator internal/cmd/manager/cmd.go
  images: [opstree/redis-operator]
  subcommand: manager
  listeners: *scaffolded

- name: Kamaji
  source: clastix/kamaji cmd/manager/cmd.go
  images: [clastix/kamaji]
  subcommand: manager
  listeners: &scaffolded-webhook
    - {role: serving, port: 9443}
    - {role: metrics, port: 8080, flags: [--metrics-bind-address]}
    - {role: health, port: 8081, flags: [--health-probe-bind-address]}

- name: the Piraeus operator
  source: piraeusdatastore/piraeus-operator cmd/main.go
  images: [piraeus-operator]
  listeners: *scaffolded-webhook

- name: the OpenSearch operator
  source: opensearch-project/opensearch-k8s-operator opensearch-operator/main.go
  images: [opensearch-operator]
  listeners:
    - {role: serving, flags: [--webhook-port]}
    - {role: metrics, port: 8443, flags: [--metrics-bind-address], since: "3.0"}
    - {role: health, port: 8081, flags: [--health-probe-bind-address]}

- name: istiod
  source: istio/istio pilot/cmd/pilot-discovery/app/cmd.go
  images: [istio/pilot, istio-release/pilot]
  subcommand: discovery
  listeners:
    - {role: serving, port: 15017, flags: [--httpsAddr], uncommon: true}
    - {role: health, port: 8080, flags: [--httpAddr]}
    - {role: metrics, port: 15014, flags: [--monitoringAddr], uncommon: true}
    - {role: plain xDS, port: 15010, flags: [--grpcAddr], uncommon: true}
    - {role: xDS, port: 15012, flags: [--secureGRPCAddr], uncommon: true}

- name: a webhook built on Knative's library
  source: knative/pkg webhook/env.go; cmd/webhook/main.go of tektoncd/pipeline, tektoncd/triggers and knative/serving
  images:
    - tektoncd/pipeline/cmd/webhook
    - tektoncd/pipeline/webhook-*
    - tektoncd/triggers/cmd/webhook
    - tektoncd/triggers/webhook-*
    - knative.dev/serving/cmd/webhook
    - knative.dev/eventing/cmd/webhook
    - knative.dev/net-istio/cmd/webhook
  listeners:
    - {role: serving, port: 8443, env: [WEBHOOK_PORT]}

- name: Crossplane
  source: crossplane/crossplane cmd/crossplane/core/core.go
  images: [crossplane/crossplane]
  subcommand: core
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-port], env: [WEBHOOK_PORT], offWith: [ENABLE_WEBHOOKS=false, WEBHOOK_ENABLED=false]}
    - {role: metrics, port: 8080, flags: [--metrics-port], env: [METRICS_PORT]}
    - {role: health, port: 8081, flags: [--health-probe-port], env: [HEALTH_PROBE_PORT]}

- name: Azure's workload identity webhook
  source: Azure/azure-workload-identity cmd/webhook/main.go
  images: [workload-identity/webhook]
  listeners:
    - {role: serving, port: 9443}
    - {role: metrics, port: 8095, flags: [--metrics-addr], uncommon: true}
    - {role: health, port: 9440, flags: [--health-addr]}

- name: the Spark operator's webhook
  source: kubeflow/spark-operator cmd/operator/webhook/start.go
  images: [kubeflow/spark-operator, spark-operator/controller]
  subcommand: webhook
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-port]}
    - {role: metrics, flags: [--metrics-bind-address]}
    - {role: health, port: 8081, flags: [--health-probe-bind-address]}

- name: Consul's injector
  source: hashicorp/consul-k8s control-plane/subcommand/inject-connect/command.go
  images: [consul-k8s-control-plane]
  subcommand: inject-connect
  listeners:
    - {role: serving, port: 8080, flags: [-listen]}

# The rest are made for the host network, so their built-in ports count only in conflicts.

- name: ingress-nginx
  source: kubernetes/ingress-nginx pkg/flags/flags.go
  images: [ingress-nginx/controller, ingress-nginx/controller-chroot]
  nodeAgent: true
  listeners:
    - {role: serving, flags: [--validating-webhook]}
    - {role: health, port: 10254, flags: [--healthz-port]}
    - {role: HTTP, port: 80, flags: [--http-port]}
    - {role: HTTPS, port: 443, flags: [--https-port]}
    - {role: default backend, port: 8181, flags: [--default-server-port]}
    - {role: profiler, port: 10245, address: 127.0.0.1, flags: [--profiler-port], offWith: [--profiling=false]}
    - {role: status, port: 10246, address: 127.0.0.1, flags: [--status-port]}
    - {role: stream, port: 10247, address: 127.0.0.1, flags: [--stream-port]}

- name: Kong's ingress controller
  source: Kong/kubernetes-ingress-controller internal/cmd/rootcmd/config/cli.go, internal/manager/consts/consts.go
  images: [kong/kubernetes-ingress-controller]
  nodeAgent: true
  listeners:
    - {role: serving, flags: [--admission-webhook-listen], env: [CONTROLLER_ADMISSION_WEBHOOK_LISTEN]}
    - {role: metrics, port: 10255, flags: [--metrics-bind-address], env: [CONTROLLER_METRICS_BIND_ADDRESS]}
    - {role: health, port: 10254, flags: [--health-probe-bind-address], env: [CONTROLLER_HEALTH_PROBE_BIND_ADDRESS]}

- name: node-exporter
  source: prometheus-community/helm-charts charts/prometheus-node-exporter/values.yaml
  images: [prometheus/node-exporter, prom/node-exporter]
  nodeAgent: true
  listeners:
    - {role: metrics, port: 9100, flags: [--web.listen-address]}

- name: the Amazon VPC CNI
  source: aws/eks-charts stable/aws-vpc-cni
  images: [amazon-k8s-cni]
  nodeAgent: true
  listeners:
    - {role: metrics, port: 61678, offWith: [DISABLE_METRICS=true]}
    - {role: gRPC, port: 50051, address: 127.0.0.1}

- name: calico-node
  source: projectcalico/calico felix/config/config_params.go
  images: [calico/node]
  nodeAgent: true
  listeners:
    - {role: health, port: 9099, address: 127.0.0.1, env: [FELIX_HEALTHPORT], offWith: [FELIX_HEALTHENABLED=false]}
