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

- name: cert-manager's webhook
  source: cert-manager/cert-manager internal/apis/config/webhook/v1alpha1/defaults.go
  images: [cert-manager-webhook]
  configFlags: [--config]
  listeners:
    - {role: serving, port: 6443, flags: [--secure-port]}
    - {role: metrics, port: 9402, flags: [--metrics-listen-address], since: "1.16"}
    - {role: health, port: 6080, flags: [--healthz-port]}

- name: Kyverno's admission controller
  source: kyverno/kyverno cmd/kyverno/main.go, cmd/internal/flag.go
  images: [kyverno/kyverno]
  listeners:
    - {role: serving, port: 9443, flags: [--webhookServerPort]}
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

- name: the AWS Load Balancer Controller
  source: kubernetes-sigs/aws-load-balancer-controller pkg/config/runtime_config.go
  images: [aws-load-balancer-controller]
  listeners:
    - {role: serving, port: 9443, flags: [--webhook-bind-port]}
    - {role: metrics, port: 8080, flags: [--metrics-bind-addr]}
    - {role: health, port: 61779, flags: [--health-probe-bind-addr]}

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
    - {role: metrics, port: 8944, flags: [--address]}

- name: the Vault agent injector
  source: hashicorp/vault-k8s subcommand/injector/flags.go
  images: [vault-k8s]
  listeners:
    - {role: serving, port: 8080, flags: [-listen], env: [AGENT_INJECT_LISTEN]}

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
