# What controllers make from the objects in Git. model.Tables explains the fields.
# A kind that is listed makes nothing else. One that is not may make anything that bears its name.
# A Pod in a row stands for pods that no template in Git describes.
makers:
  # Kubernetes and Flux
  - kinds: [StatefulSet.apps]
    source: https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#stable-storage
    makes:
      - kind: PersistentVolumeClaim
        names: ["{spec.volumeClaimTemplates[].metadata.name}-{name}-*"]
        stays: {unless: [spec.persistentVolumeClaimRetentionPolicy.whenDeleted=Delete]}
  - kinds: [Service]
    source: https://github.com/openshift/service-ca-operator
    makes:
      - {kind: Secret, names: ["{metadata.annotations[service.*.openshift.io/serving-cert-secret-name]}"]}
  - kinds: [HelmRelease.helm.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/helm/helmreleases/#install-configuration
    makes:
      - {kind: Namespace, names: ["{spec.targetNamespace}"], when: [spec.install.createNamespace], stays: {}}
      - {kind: HelmChart.source.toolkit.fluxcd.io, names: ["{namespace}-{name}"], namespace: "{spec.chart.spec.sourceRef.namespace|namespace}", when: [spec.chart], unless: [spec.chart.kind=OCIRepository]}
      - {kind: OCIRepository.source.toolkit.fluxcd.io, names: ["{namespace}-{name}"], when: [spec.chart.kind=OCIRepository]}
  - kinds: [ArtifactGenerator.source.extensions.fluxcd.io]
    source: https://fluxcd.io/flux/components/source/artifactgenerators/
    makes:
      - {kind: ExternalArtifact.source.toolkit.fluxcd.io, names: ["{spec.artifacts[].name}"]}
      - {kind: ExternalArtifact.source.toolkit.fluxcd.io, names: ["*"], when: [spec.pathPattern]}
  - kinds: [FluxInstance.fluxcd.controlplane.io]
    source: https://fluxcd.control-plane.io/operator/fluxinstance/
    makes:
      - {kind: Service, names: [webhook-receiver, notification-controller, source-controller, source-watcher]}
      - {kind: Deployment.apps, names: ["*-controller", "*-controller-*", source-watcher]}
      - {kind: ServiceAccount, names: ["*-controller", source-watcher]}
      - {kind: Pod, names: ["*"]}
      - {kind: Kustomization.kustomize.toolkit.fluxcd.io, names: ["{spec.sync.name|namespace}"], when: [spec.sync]}
      - {kind: "{spec.sync.kind}.source.toolkit.fluxcd.io", names: ["{spec.sync.name|namespace}"], when: [spec.sync]}

  # Secrets
  - kinds: [ExternalSecret.external-secrets.io]
    source: https://external-secrets.io/latest/api/externalsecret/
    makes:
      - kind: "{spec.target.manifest.kind|=Secret}"
        apiVersion: "{spec.target.manifest.apiVersion|=v1}"
        names: ["{spec.target.name|name}"]
        stays: {when: [spec.target.creationPolicy], unless: [spec.target.creationPolicy=Owner]}
        annotations: "**.metadata.annotations"
        onlyFills: {when: [spec.target.creationPolicy], unless: ["spec.target.creationPolicy=O*", spec.target.creationPolicy=CreateOrMerge]}
        keys:
          - at: spec.target.template.data
            unless: [spec.target.template.templateFrom, spec.target.template.mergePolicy=Merge, "spec.target.creationPolicy=*Merge"]
          - at: spec.data[].secretKey
            unless: [spec.dataFrom, spec.target.template.data, spec.target.template.templateFrom, "spec.target.creationPolicy=*Merge"]
  - kinds: [ClusterExternalSecret.external-secrets.io]
    source: https://external-secrets.io/latest/api/clusterexternalsecret/
    makes:
      - {kind: Secret, names: &everywhere ["{spec.externalSecretSpec.target.name|spec.externalSecretName|name}"], namespace: "{spec.namespaces[]|=*}"}
      - {kind: Secret, names: *everywhere, namespace: "*", when: ["spec.namespaceSelector*"]}
      - {kind: ExternalSecret.external-secrets.io, names: ["{spec.externalSecretName|name}"], namespace: "*"}
  - kinds: [SealedSecret.bitnami.com]
    source: https://github.com/bitnami-labs/sealed-secrets#sealedsecrets-as-templates-for-secrets
    makes:
      - kind: Secret
        names: ["{name}"]
        annotations: spec.template.metadata.annotations
        stays: {when: ["**.annotations[sealedsecrets.bitnami.com/skip-set-owner-references]"]}
        keys:
          - {at: spec.encryptedData, unless: [spec.template.data, "**.annotations[sealedsecrets.bitnami.com/patch]"]}
  - kinds: [SopsSecret.isindir.github.com]
    source: https://github.com/isindir/sops-secrets-operator#sopssecret-custom-resource-file-creation
    makes:
      - {each: "spec.secretTemplates[]", kind: Secret, names: ["{.name}"], annotations: .annotations}
  - kinds: [VaultStaticSecret.secrets.hashicorp.com, VaultDynamicSecret.secrets.hashicorp.com, VaultPKISecret.secrets.hashicorp.com, HCPVaultSecretsApp.secrets.hashicorp.com]
    source: https://developer.hashicorp.com/vault/docs/deploy/kubernetes/vso/api-reference#destination
    makes:
      - {kind: Secret, names: ["{spec.destination.name}"], annotations: spec.destination.annotations, onlyFills: {unless: [spec.destination.create]}}
  - kinds: [VaultSecret.ricoberger.de]
    source: https://github.com/ricoberger/vault-secrets-operator#usage
    makes:
      - {kind: Secret, names: ["{name}"], annotations: metadata.annotations}
  - kinds: [OnePasswordItem.onepassword.com]
    source: https://developer.1password.com/docs/k8s/operator/
    makes:
      - {kind: Secret, names: ["{name}"], annotations: metadata.annotations}
  - kinds: [Deployment.apps]
    source: https://developer.1password.com/docs/k8s/operator/
    makes:
      - {kind: Secret, names: ["{metadata.annotations[operator.1password.io/item-name]}", "{spec.template.metadata.annotations[operator.1password.io/item-name]}"]}
  - kinds: [SecretProviderClass.secrets-store.csi.x-k8s.io]
    source: https://secrets-store-csi-driver.sigs.k8s.io/topics/sync-as-kubernetes-secret
    makes:
      - {each: "spec.secretObjects[]", kind: Secret, names: ["{.secretName}"], keys: [{at: ".data[].key"}]}
  - kinds: [InfisicalSecret.secrets.infisical.com]
    source: https://infisical.com/docs/integrations/platforms/kubernetes/infisical-secret-crd
    makes:
      - {each: spec.managedSecretReference, kind: Secret, names: ["{.secretName}"], namespace: "{.secretNamespace|namespace}"}
      - {each: "spec.managedKubeSecretReferences[]", kind: Secret, names: ["{.secretName}"], namespace: "{.secretNamespace|namespace}"}
      - {each: "spec.managedKubeConfigMapReferences[]", kind: ConfigMap, names: ["{.configMapName}"], namespace: "{.configMapNamespace|namespace}"}
  - kinds: [DopplerSecret.secrets.doppler.com]
    source: https://docs.doppler.com/docs/kubernetes-operator
    makes:
      - {each: spec.managedSecret, kind: Secret, names: ["{.name}"], namespace: "{.namespace|namespace}"}
  - kinds: [BitwardenSecret.k8s.bitwarden.com]
    source: https://bitwarden.com/help/secrets-manager-kubernetes-operator/
    makes:
      - {kind: Secret, names: ["{spec.secretName}"]}
  - kinds: [ClusterSecret.clustersecret.io]
    source: https://github.com/zakkg3/ClusterSecret
    makes:
      - {kind: Secret, names: ["{name}"], namespace: "*"}
  - kinds: [ClusterPolicy.kyverno.io, Policy.kyverno.io]
    source: https://kyverno.io/docs/policy-types/cluster-policy/generate/
    makes:
      - {each: "spec.rules[].generate", kind: "{.kind}", apiVersion: "{.apiVersion|=v1}", names: ["{.name}"], namespace: "{.namespace|=*}"}
      - {each: "spec.rules[].generate.foreach[]", kind: "{.kind}", apiVersion: "{.apiVersion|=v1}", names: ["{.name}"], namespace: "{.namespace|=*}"}
      - {kind: Secret, names: ["*"], namespace: "*", when: ["spec.rules[].generate.cloneList.kinds[]=*Secret"]}
      - {kind: ConfigMap, names: ["*"], namespace: "*", when: ["spec.rules[].generate.cloneList.kinds[]=*ConfigMap"]}
  - kinds: [GeneratingPolicy.policies.kyverno.io, NamespacedGeneratingPolicy.policies.kyverno.io]
    source: https://kyverno.io/docs/policy-types/generating-policy/
    makes:
      - {kind: Secret, names: ["*"], namespace: "*", when: ["spec.variables[].expression=*ecret*"]}
      - {kind: Secret, names: ["*"], namespace: "*", when: ["spec.generate[].expression=*ecret*"]}
      - {kind: ConfigMap, names: ["*"], namespace: "*", when: ["spec.variables[].expression=*onfig*ap*"]}
      - {kind: ConfigMap, names: ["*"], namespace: "*", when: ["spec.generate[].expression=*onfig*ap*"]}

  # Certificates
  - kinds: [Certificate.cert-manager.io]
    source: https://cert-manager.io/docs/usage/certificate/
    makes:
      - {kind: Secret, names: ["{spec.secretName}"], annotations: spec.secretTemplate.annotations, stays: {}}
  - kinds: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]
    source: https://cert-manager.io/docs/configuration/acme/
    makes:
      - {kind: Secret, names: ["{spec.acme.privateKeySecretRef.name}"], unless: [spec.acme.disableAccountKeyGeneration], stays: {}}
  - kinds: [Ingress.networking.k8s.io]
    source: https://cert-manager.io/docs/usage/ingress/
    makes:
      - {kind: Secret, names: ["{spec.tls[].secretName}"], when: ["metadata.annotations[cert-manager.io/*issuer]"], stays: {}}
      - {kind: Secret, names: ["{spec.tls[].secretName}"], when: ["metadata.annotations[kubernetes.io/tls-acme]"], stays: {}}
      - {kind: Certificate.cert-manager.io, names: ["{spec.tls[].secretName}"], when: ["metadata.annotations[cert-manager.io/*issuer]"]}
  - kinds: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io]
    source: https://cert-manager.io/docs/usage/gateway/
    makes:
      - {kind: Secret, names: ["{spec.listeners[].tls.certificateRefs[].name}"], when: ["metadata.annotations[cert-manager.io/*issuer]"], stays: {}}
  - kinds: [Bundle.trust.cert-manager.io]
    source: https://cert-manager.io/docs/trust/trust-manager/#targets
    makes:
      - {kind: ConfigMap, names: ["{name}"], namespace: "*", when: [spec.target.configMap]}
      - {kind: Secret, names: ["{name}"], namespace: "*", when: [spec.target.secret]}

  # Databases and storage
  - kinds: [Cluster.postgresql.cnpg.io]
    source: https://cloudnative-pg.io/documentation/current/applications/
    makes:
      - {kind: Secret, names: ["{name}-app"], annotations: &inherited spec.inheritedMetadata.annotations, unless: ["spec.bootstrap.*.secret.name"]}
      - {kind: Secret, names: ["{name}-superuser"], annotations: *inherited, when: [spec.enableSuperuserAccess], unless: [spec.superuserSecret.name]}
      - {kind: Secret, names: ["{name}-ca"], annotations: *inherited}
      - {kind: Secret, names: ["{name}-server"], annotations: *inherited, unless: [spec.certificates.serverTLSSecret]}
      - {kind: Secret, names: ["{name}-replication"], annotations: *inherited, unless: [spec.certificates.replicationTLSSecret]}
      - {kind: Service, names: ["{name}-ro"], unless: ["spec.managed.services.disabledDefaultServices[]=ro"]}
      - {kind: Service, names: ["{name}-r"], unless: ["spec.managed.services.disabledDefaultServices[]=r"]}
      - {kind: Service, names: ["{name}-rw", "{name}-any", "{spec.managed.services.additional[].serviceTemplate.metadata.name}"]}
      - {kind: ServiceAccount, names: ["{name}"]}
      - {kind: PersistentVolumeClaim, names: ["{name}-1*", "{name}-2*", "{name}-3*"]}
      - {kind: ConfigMap, names: [cnpg-default-monitoring]}
  - kinds: [Pooler.postgresql.cnpg.io]
    source: https://cloudnative-pg.io/documentation/current/connection_pooling/
    makes:
      - {kind: Service, names: ["{name}"]}
      - {kind: Deployment.apps, names: ["{name}"]}
      - {kind: Secret, names: ["{spec.cluster.name}-pooler"]}
  - kinds: [PostgresCluster.postgres-operator.crunchydata.com]
    source: https://access.crunchydata.com/documentation/postgres-operator/latest/tutorials/basic-setup/connect-cluster
    makes:
      - {kind: Secret, names: ["{name}-pguser-{spec.users[].name|name}", "{name}-cluster-cert", "{name}-replication-cert", "{name}-monitoring", "{name}-pgbackrest", pgo-root-cacert]}
      - {kind: Service, names: ["{name}-primary", "{name}-replicas", "{name}-ha", "{name}-pods", "{name}-pgadmin"]}
      - {kind: Secret, names: ["{name}-pgbouncer"], when: [spec.proxy.pgBouncer]}
      - {kind: Service, names: ["{name}-pgbouncer"], when: [spec.proxy.pgBouncer]}
  - kinds: [postgresql.acid.zalan.do]
    source: https://postgres-operator.readthedocs.io/en/latest/user/
    makes:
      - {kind: Secret, names: ["*.{name}.credentials*"], namespace: "*"}
      - {kind: Service, names: ["{name}", "{name}-repl", "{name}-pooler", "{name}-pooler-repl"]}
  - kinds: [CephCluster.ceph.rook.io]
    source: https://rook.io/docs/rook/latest/Storage-Configuration/Monitoring/ceph-dashboard/
    makes:
      - {kind: Service, names: ["rook-ceph-mgr*", "rook-ceph-mon-*", rook-ceph-exporter]}
      - {kind: Secret, names: ["rook-ceph-*", "rook-csi-*"]}
      - {kind: ConfigMap, names: ["rook-ceph-*", rook-config-override]}
      - {kind: Pod, names: ["*"]}
  - kinds: [CephObjectStore.ceph.rook.io]
    source: https://rook.io/docs/rook/latest/Storage-Configuration/Object-Storage-RGW/object-storage/
    makes:
      - {kind: Service, names: ["rook-ceph-rgw-{name}"]}
  - kinds: [CephObjectStoreUser.ceph.rook.io]
    source: https://rook.io/docs/rook/latest/Storage-Configuration/Object-Storage-RGW/object-storage/#create-a-user
    makes:
      - {kind: Secret, names: ["rook-ceph-object-user-{spec.store}-{name}"]}
  - kinds: [ObjectBucketClaim.objectbucket.io]
    source: https://rook.io/docs/rook/latest/Storage-Configuration/Object-Storage-RGW/ceph-object-bucket-claim/
    makes:
      - {kind: Secret, names: ["{name}"]}
      - {kind: ConfigMap, names: ["{name}"]}
  - kinds: [ReplicationSource.volsync.backube, ReplicationDestination.volsync.backube]
    source: https://volsync.readthedocs.io/en/stable/usage/index.html
    makes:
      - {kind: PersistentVolumeClaim, names: ["volsync-*{name}*"]}
      - {kind: Secret, names: ["volsync-*{name}*"]}
      - {kind: Service, names: ["volsync-*{name}*"]}
  - kinds: [Tenant.minio.min.io]
    source: https://github.com/minio/operator/blob/master/docs/services.md
    makes:
      - {kind: Service, names: [minio, "{name}-hl", "{name}-console"]}
      - {kind: Secret, names: ["{name}-tls"]}

  # Monitoring and scaling
  - kinds: [Prometheus.monitoring.coreos.com]
    source: https://github.com/prometheus-operator/prometheus-operator/blob/main/pkg/prometheus/server/statefulset.go
    makes:
      - {kind: Service, names: [prometheus-operated]}
      - {kind: StatefulSet.apps, names: ["prometheus-{name}", "prometheus-{name}-shard-*"]}
      - {kind: Secret, names: ["prometheus-{name}", "prometheus-{name}-*"]}
  - kinds: [PrometheusAgent.monitoring.coreos.com]
    source: https://github.com/prometheus-operator/prometheus-operator/blob/main/pkg/prometheus/agent/statefulset.go
    makes:
      - {kind: Service, names: [prometheus-agent-operated]}
      - {kind: StatefulSet.apps, names: ["prom-agent-{name}"]}
  - kinds: [Alertmanager.monitoring.coreos.com]
    source: https://github.com/prometheus-operator/prometheus-operator/blob/main/pkg/alertmanager/statefulset.go
    makes:
      - {kind: Service, names: [alertmanager-operated]}
      - {kind: StatefulSet.apps, names: ["alertmanager-{name}"]}
      - {kind: Secret, names: ["alertmanager-{name}-generated"]}
  - kinds: [ThanosRuler.monitoring.coreos.com]
    source: https://github.com/prometheus-operator/prometheus-operator/blob/main/pkg/thanos/statefulset.go
    makes:
      - {kind: Service, names: [thanos-ruler-operated]}
      - {kind: StatefulSet.apps, names: ["thanos-ruler-{name}"]}
  - kinds: [ScaledObject.keda.sh]
    source: https://keda.sh/docs/latest/reference/scaledobject-spec/#horizontalpodautoscalerconfig
    makes:
      - {kind: HorizontalPodAutoscaler.autoscaling, names: ["keda-hpa-{name}"], unless: [spec.advanced.horizontalPodAutoscalerConfig.name]}
      - {kind: HorizontalPodAutoscaler.autoscaling, names: ["{spec.advanced.horizontalPodAutoscalerConfig.name}"]}
  - kinds: [Canary.flagger.app]
    source: https://docs.flagger.app/usage/how-it-works#canary-service
    makes:
      - {kind: Service, names: ["{spec.service.name|spec.targetRef.name}", "{spec.service.name|spec.targetRef.name}-primary", "{spec.service.name|spec.targetRef.name}-canary"]}
      - {kind: "{spec.targetRef.kind}", apiVersion: "{spec.targetRef.apiVersion|=apps/v1}", names: ["{spec.targetRef.name}-primary"]}
      - {kind: HTTPRoute.gateway.networking.k8s.io, names: ["{spec.service.name|spec.targetRef.name}"]}
      - {kind: TraefikService.traefik.io, names: ["{spec.service.name|spec.targetRef.name}"]}

  # Traffic
  - kinds: [Gateway.gateway.networking.k8s.io]
    source: https://gateway-api.sigs.k8s.io/geps/gep-1762/
    makes:
      - {kind: Service, names: ["{name}", "{name}-{spec.gatewayClassName}", "cilium-gateway-{name}"]}
      - {kind: Deployment.apps, names: ["{name}", "{name}-{spec.gatewayClassName}"]}
      - {kind: Service, names: ["envoy-{namespace}-{name}-*"], namespace: "*"}
  - kinds: [EnvoyProxy.gateway.envoyproxy.io]
    source: https://gateway.envoyproxy.io/docs/tasks/operations/customize-envoyproxy/
    makes:
      - {kind: Service, names: ["{spec.provider.kubernetes.envoyService.name}"], namespace: "*"}
      - {kind: Deployment.apps, names: ["{spec.provider.kubernetes.envoyDeployment.name}"], namespace: "*"}
  - kinds: [ServiceEntry.networking.istio.io]
    source: https://istio.io/latest/docs/reference/config/networking/service-entry/
    makes:
      - {kind: Service, names: ["{spec.hosts[]}"], namespace: "*"}

  # Tenants
  - kinds: [SubnamespaceAnchor.hnc.x-k8s.io]
    source: https://github.com/kubernetes-retired/hierarchical-namespaces/blob/master/docs/user-guide/concepts.md
    makes:
      - {kind: Namespace, names: ["{name}"]}

  # The other kinds of these groups only configure their controller.
  - kinds:
      - "*.external-secrets.io"
      - "*.generators.external-secrets.io"
      - "*.secrets.hashicorp.com"
      - "*.cert-manager.io"
      - "*.kyverno.io"
      - "*.monitoring.coreos.com"
      - "*.gateway.networking.k8s.io"
      - "*.gateway.envoyproxy.io"
      - "*.networking.istio.io"
      - "*.security.istio.io"
      - "*.traefik.io"
      - "*.traefik.containo.us"
      - "*.cilium.io"
      - "*.metallb.io"
      - "*.k8s.cni.cncf.io"
      - "*.externaldns.k8s.io"
      - "*.snapshot.storage.k8s.io"
      - "*.autoscaling.k8s.io"
      - "*.flagger.app"
      - "*.keda.sh"
      - "*.postgresql.cnpg.io"
      - GrafanaDashboard.grafana.integreatly.org
      - GrafanaDatasource.grafana.integreatly.org
      - VMRule.operator.victoriametrics.com
      - VMServiceScrape.operator.victoriametrics.com
      - VMPodScrape.operator.victoriametrics.com
    source: https://github.com/datreeio/CRDs-catalog
    makes: []
