# What is known of the kinds that other objects name. tables.go explains the fields.
traits:
  - kinds: [Namespace]
    source: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/#initial-namespaces
    always: [default, kube-node-lease, kube-public, kube-system, flux-system]
    shared: true
  - kinds: [ServiceAccount]
    source: https://kubernetes.io/docs/concepts/security/service-accounts/#default-service-accounts
    always: [default]
  - kinds: [ConfigMap]
    source: https://kubernetes.io/docs/reference/access-authn-authz/service-accounts-admin/
    always: [kube-root-ca.crt, openshift-service-ca.crt, istio-ca-root-cert, kube-system/extension-apiserver-authentication, kube-system/kube-proxy, kube-system/coredns, kube-public/cluster-info]
  - kinds: [Service]
    source: https://kubernetes.io/docs/concepts/services-networking/dns-pod-service/
    always: [default/kubernetes, kube-system/kube-dns]
  - kinds: [Secret]
    source: https://kubernetes.io/docs/concepts/configuration/secret/
    supplied: true
  - kinds: [PriorityClass.scheduling.k8s.io]
    source: https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/
    always: [system-cluster-critical, system-node-critical]
    shared: true
  - kinds: [StorageClass.storage.k8s.io, IngressClass.networking.k8s.io, RuntimeClass.node.k8s.io, ClusterRole.rbac.authorization.k8s.io]
    source: https://kubernetes.io/docs/concepts/storage/storage-classes/
    supplied: true
    shared: true
  - kinds: [GatewayClass.gateway.networking.k8s.io, VolumeSnapshotClass.snapshot.storage.k8s.io]
    source: https://gateway-api.sigs.k8s.io/api-types/gatewayclass/
    clusterScoped: true
    supplied: true
    shared: true
  - kinds: [Bundle.trust.cert-manager.io]
    source: https://cert-manager.io/docs/trust/trust-manager/
    clusterScoped: true
  - kinds:
      - Gateway.gateway.networking.k8s.io
      - ListenerSet.gateway.networking.k8s.io
      - Gateway.networking.istio.io
      - Issuer.cert-manager.io
      - ClusterIssuer.cert-manager.io
      - SecretStore.external-secrets.io
      - ClusterSecretStore.external-secrets.io
      - Middleware.traefik.io
      - MetricTemplate.flagger.app
      - AlertProvider.flagger.app
      - Provider.notification.toolkit.fluxcd.io
      - ClusterTriggerAuthentication.keda.sh
      - VaultAuth.secrets.hashicorp.com
      - Cluster.postgresql.cnpg.io
      - Kustomization.kustomize.toolkit.fluxcd.io
      - HelmRelease.helm.toolkit.fluxcd.io
      - GitRepository.source.toolkit.fluxcd.io
      - HelmRepository.source.toolkit.fluxcd.io
    source: https://gateway-api.sigs.k8s.io/guides/multiple-ns/
    shared: true

# Controllers that copy or fill Secrets and ConfigMaps, by the annotation or label that asks for it.
replicators:
  - source: https://github.com/emberstack/kubernetes-reflector#usage
    spreads: [reflector.v1.k8s.emberstack.com/reflection-auto-enabled]
    within: [reflector.v1.k8s.emberstack.com/reflection-auto-namespaces, reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces]
    selects: [reflector.v1.k8s.emberstack.com/reflection-auto-namespaces-selector, reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces-selector]
    fills: [reflector.v1.k8s.emberstack.com/reflects]
  - source: https://github.com/mittwald/kubernetes-replicator#usage
    spreads: [replicator.v1.mittwald.de/replicate-to, replicator.v1.mittwald.de/replicate-to-matching]
    within: [replicator.v1.mittwald.de/replicate-to]
    selects: [replicator.v1.mittwald.de/replicate-to-matching]
    fills: [replicator.v1.mittwald.de/replicate-from]
  - source: https://github.com/config-syncer/config-syncer
    spreads: [kubed.appscode.com/sync]
  - source: https://github.com/mittwald/kubernetes-secret-generator#usage
    fills: [secret-generator.v1.mittwald.de/autogenerate, secret-generator.v1.mittwald.de/type]
  - source: https://fluxcd.control-plane.io/operator/resourceset/
    fills: [fluxcd.controlplane.io/copyFrom, fluxcd.controlplane.io/convertKubeConfigFrom]
  - source: https://kubernetes.io/docs/concepts/configuration/secret/#serviceaccount-token-secrets
    fills: [kubernetes.io/service-account.name]
  - source: https://github.com/openshift/service-ca-operator
    fills: [service.beta.openshift.io/inject-cabundle, config.openshift.io/inject-trusted-cabundle]

# Command lines by which a Job makes an object. The pattern's group is the name.
commands:
  - source: https://github.com/kubernetes/ingress-nginx/tree/main/images/kube-webhook-certgen
    kind: Secret
    pattern: '--secret-name[= ]["'']?([^\s"'';]+)'
    unless: '(^|\s)patch\s'
  - source: https://kubernetes.io/docs/reference/kubectl/generated/kubectl_create/kubectl_create_secret/
    kind: Secret
    pattern: '\screate\s+secret\s+(?:generic|tls|docker-registry)\s+(?:(?:-n|--namespace)\s+\S+\s+|-\S+\s+)*["'']?([^\s"'';]+)'
  - source: https://kubernetes.io/docs/reference/kubectl/generated/kubectl_create/kubectl_create_configmap/
    kind: ConfigMap
    pattern: '\screate\s+(?:configmap|cm)\s+(?:(?:-n|--namespace)\s+\S+\s+|-\S+\s+)*["'']?([^\s"'';]+)'

# Artifacts that hold only controllers and their CRDs, so that they hide little while they are out of reach.
installers:
  - source: https://github.com/fluxcd/flux2/blob/main/.github/workflows/release.yaml
    url: oci://*/fluxcd/flux-manifests
    namespace: flux-system
  - source: https://github.com/controlplaneio-fluxcd/flux-operator/blob/main/.github/workflows/push-manifests.yaml
    url: oci://*/controlplaneio-fluxcd/flux-operator-manifests
    namespace: flux-system
