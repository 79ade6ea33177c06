# The fields by which objects name others. model.Tables explains the form.
# PodSpec, Container and Volume stand for those parts of any pod template, Values for the values of an
# unrendered release, and CustomResource for each kind that no table lists.
references:
  # Kubernetes
  - kinds: [PodSpec]
    source: https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/pod-v1/#PodSpec
    fields:
      - {at: ., name: .serviceAccountName, to: [ServiceAccount]}
      - {at: ., name: .serviceAccount, to: [ServiceAccount], unless: [.serviceAccountName]}
      - {at: .priorityClassName, to: [PriorityClass.scheduling.k8s.io]}
      - {at: .runtimeClassName, to: [RuntimeClass.node.k8s.io]}
      - {at: ".imagePullSecrets[]", to: [Secret], need: wanted}
      - {at: ".resourceClaims[].resourceClaimName", to: [ResourceClaim.resource.k8s.io]}
      - {at: ".resourceClaims[].resourceClaimTemplateName", to: [ResourceClaimTemplate.resource.k8s.io]}
  - kinds: [Container]
    source: https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/pod-v1/#environment-variables
    fields:
      - {at: ".envFrom[].secretRef", to: [Secret]}
      - {at: ".envFrom[].configMapRef", to: [ConfigMap]}
      - {at: ".env[].valueFrom.secretKeyRef", to: [Secret]}
      - {at: ".env[].valueFrom.configMapKeyRef", to: [ConfigMap]}
  - kinds: [Volume]
    source: https://kubernetes.io/docs/reference/kubernetes-api/config-and-storage-resources/volume/
    fields:
      - {at: .secret, name: .secretName, key: ".items[].key", to: [Secret]}
      - {at: .configMap, key: ".items[].key", to: [ConfigMap]}
      - {at: ".projected.sources[].secret", key: ".items[].key", to: [Secret]}
      - {at: ".projected.sources[].configMap", key: ".items[].key", to: [ConfigMap]}
      - {at: .persistentVolumeClaim.claimName, to: [PersistentVolumeClaim]}
      - {at: .ephemeral.volumeClaimTemplate.spec.storageClassName, to: [StorageClass.storage.k8s.io]}
      - {at: .csi.nodePublishSecretRef, to: [Secret]}
      - {at: .csi.volumeAttributes.secretProviderClass, to: [SecretProviderClass.secrets-store.csi.x-k8s.io]}
  - kinds: [CustomResource]
    source: https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/pod-v1/#environment-variables
    fields:
      - {at: "spec.**.valueFrom.secretKeyRef", to: [Secret], need: usual, unless: [.namespace]}
      - {at: "spec.**.valueFrom.configMapKeyRef", to: [ConfigMap], need: usual, unless: [.namespace]}
      - {at: "spec.**.envFrom[].secretRef", to: [Secret], need: usual, unless: [.namespace]}
      - {at: "spec.**.envFrom[].configMapRef", to: [ConfigMap], need: usual, unless: [.namespace]}
  - kinds: [Values]
    source: https://github.com/bitnami/charts/tree/main/bitnami/common#existingsecret
    fields:
      - {at: "spec.values.**.secretKeyRef", to: [Secret], role: values}
      - {at: "spec.values.**.configMapKeyRef", to: [ConfigMap], role: values}
      - {at: "spec.values.**.*nvFrom[].secretRef", to: [Secret], role: values}
      - {at: "spec.values.**.*nvFrom[].configMapRef", to: [ConfigMap], role: values}
      - {at: "spec.values.**.existing*Secret", to: [Secret], role: values, unless: [.=true, .=false]}
      - {at: "spec.values.**.existingSecretName", to: [Secret], role: values}
      - {at: "spec.values.**.existingConfig*ap", to: [ConfigMap], role: values}
      - {at: "spec.values.**.existingClaim", to: [PersistentVolumeClaim], role: values}
      - {at: "spec.values.**.persistentVolumeClaim.claimName", to: [PersistentVolumeClaim], role: values}
      - {at: "spec.values.**.parentRefs[]", namespace: "{.namespace}", to: [Gateway.gateway.networking.k8s.io], role: values}
      - {at: "spec.values.**[cert-manager.io/cluster-issuer]", to: [ClusterIssuer.cert-manager.io], role: values}
  - kinds: [PersistentVolumeClaim]
    source: https://kubernetes.io/docs/concepts/storage/persistent-volumes/#class-1
    fields:
      - {at: spec.storageClassName, to: [StorageClass.storage.k8s.io], role: claim, unless: [spec.volumeName, spec.selector]}
      - {at: spec.dataSourceRef, to: [ReplicationDestination.volsync.backube], when: [.kind], need: wanted}
  - kinds: [StatefulSet.apps]
    source: https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/stateful-set-v1/
    fields:
      - {at: "spec.volumeClaimTemplates[].spec.storageClassName", to: [StorageClass.storage.k8s.io], role: claim}
      - {at: spec.serviceName, to: [Service], need: optional}
  - kinds: [ServiceAccount]
    source: https://kubernetes.io/docs/reference/kubernetes-api/authentication-resources/service-account-v1/
    fields:
      - {at: "imagePullSecrets[]", to: [Secret], need: wanted}
  - kinds: [RoleBinding.rbac.authorization.k8s.io]
    source: https://kubernetes.io/docs/reference/access-authn-authz/rbac/#rolebinding-and-clusterrolebinding
    fields:
      - {at: roleRef, to: [Role.rbac.authorization.k8s.io], unless: [.name=extension-apiserver-authentication-reader, ".name=system:*"], need: wanted}
  - kinds: [HorizontalPodAutoscaler.autoscaling]
    source: https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/horizontal-pod-autoscaler-v2/
    fields:
      - {at: spec.scaleTargetRef, to: [Deployment.apps, StatefulSet.apps, Rollout.argoproj.io, "*"]}
  - kinds: [VerticalPodAutoscaler.autoscaling.k8s.io]
    source: https://github.com/kubernetes/autoscaler/blob/master/vertical-pod-autoscaler/docs/api.md
    fields:
      - {at: spec.targetRef, to: [Deployment.apps, StatefulSet.apps, DaemonSet.apps, CronJob.batch, "*"]}
  - kinds: [MutatingWebhookConfiguration.admissionregistration.k8s.io, ValidatingWebhookConfiguration.admissionregistration.k8s.io]
    source: https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/#service-reference
    fields:
      - {at: "webhooks[].clientConfig.service", namespace: "{.namespace}", to: [Service], need: optional}
  - kinds: [Ingress.networking.k8s.io]
    source: https://kubernetes.io/docs/reference/kubernetes-api/service-resources/ingress-v1/
    fields:
      - {at: "spec.rules[].http.paths[].backend.service", port: .port.number|.port.name, to: [Service], role: backend, unless: [.port.name=use-annotation]}
      - {at: spec.defaultBackend.service, port: .port.number|.port.name, to: [Service], role: backend, unless: [.port.name=use-annotation]}
      - {at: spec.ingressClassName, to: [IngressClass.networking.k8s.io]}
      - {at: "spec.tls[].secretName", to: [Secret], need: wanted}
  - kinds: [Ingress.networking.k8s.io]
    source: https://kubernetes.github.io/ingress-nginx/user-guide/nginx-configuration/annotations/#authentication
    fields:
      - {at: "metadata.annotations[nginx.ingress.kubernetes.io/auth-secret]", format: namespace/name, to: [Secret]}
      - {at: "metadata.annotations[nginx.ingress.kubernetes.io/auth-tls-secret]", format: namespace/name, to: [Secret]}
  - kinds: [ConfigMap]
    source: https://kubernetes.github.io/ingress-nginx/user-guide/exposing-tcp-udp-services/
    fields:
      - {at: "data.*", format: "namespace/name:port", to: [Service], role: backend, when: [name=tcp-services]}
      - {at: "data.*", format: "namespace/name:port", to: [Service], role: backend, when: [name=udp-services]}
      - {at: "data.*", format: "namespace/name:port", to: [Service], role: backend, when: ["name=*-tcp", "metadata.labels[helm.sh/chart]=ingress-nginx-*"]}
      - {at: "data.*", format: "namespace/name:port", to: [Service], role: backend, when: ["name=*-udp", "metadata.labels[helm.sh/chart]=ingress-nginx-*"]}

  # Flux. The renderer reports a source that is surely missing, so those fields count only with evidence.
  - kinds: [Kustomization.kustomize.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/kustomize/kustomizations/
    fields:
      - at: spec.healthChecks[]
        namespace: "{.namespace|=*}"
        to: [Deployment.apps, StatefulSet.apps, DaemonSet.apps, HelmRelease.helm.toolkit.fluxcd.io, "*"]
        unless: [spec.wait]
        role: health
      - {at: "spec.dependsOn[]", namespace: "{.namespace}", to: [Kustomization.kustomize.toolkit.fluxcd.io], role: dependency}
      - {at: "spec.postBuild.substituteFrom[]", to: [ConfigMap, Secret], need: usual}
      - {at: spec.decryption.secretRef, to: [Secret], need: usual, role: decryption}
      - {at: spec.kubeConfig.secretRef, to: [Secret], need: usual}
      - {at: spec.serviceAccountName, to: [ServiceAccount], unless: [spec.kubeConfig], need: usual}
      - {at: spec.sourceRef, namespace: "{.namespace}", to: &sources [GitRepository.source.toolkit.fluxcd.io, OCIRepository.source.toolkit.fluxcd.io, Bucket.source.toolkit.fluxcd.io, HelmRepository.source.toolkit.fluxcd.io], need: usual}
  - kinds: [HelmRelease.helm.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/helm/helmreleases/
    fields:
      - {at: "spec.dependsOn[]", namespace: "{.namespace}", to: [HelmRelease.helm.toolkit.fluxcd.io], role: dependency}
      - {at: "spec.valuesFrom[]", to: [ConfigMap, Secret], need: usual}
      - {at: spec.kubeConfig.secretRef, to: [Secret], need: usual}
      - {at: spec.serviceAccountName, to: [ServiceAccount], unless: [spec.kubeConfig], need: usual}
      - {at: spec.chartRef, namespace: "{.namespace}", to: *sources, need: usual}
      - {at: spec.chart.spec.sourceRef, namespace: "{.namespace}", to: *sources, need: usual}
  - kinds: [ResourceSet.fluxcd.controlplane.io]
    source: https://fluxcd.control-plane.io/operator/resourceset/#dependency-management
    fields:
      - {at: "spec.dependsOn[]", namespace: "{.namespace}", to: [Kustomization.kustomize.toolkit.fluxcd.io, HelmRelease.helm.toolkit.fluxcd.io, ResourceSet.fluxcd.controlplane.io], role: dependency}
      - {at: "spec.dependsOn[]", namespace: "{.namespace}", to: ["*"], unless: [.kind=Kustomization, .kind=HelmRelease, .kind=ResourceSet], need: usual, role: dependency}
  - kinds: [GitRepository.source.toolkit.fluxcd.io, OCIRepository.source.toolkit.fluxcd.io, HelmRepository.source.toolkit.fluxcd.io, Bucket.source.toolkit.fluxcd.io, ImageRepository.image.toolkit.fluxcd.io, Provider.notification.toolkit.fluxcd.io, Receiver.notification.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/source/
    fields:
      - {at: spec.secretRef, to: [Secret], unless: [name=flux-system]}
      - {at: spec.secretRef, to: [Secret], when: [name=flux-system], need: optional}
      - {at: spec.certSecretRef, to: [Secret]}
      - {at: spec.proxySecretRef, to: [Secret]}
      - {at: spec.verify.secretRef, to: [Secret]}
  - kinds: [ImagePolicy.image.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/image/imagepolicies/#image-repository-reference
    fields:
      - {at: spec.imageRepositoryRef, namespace: "{.namespace}", to: [ImageRepository.image.toolkit.fluxcd.io]}
  - kinds: [ImageUpdateAutomation.image.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/image/imageupdateautomations/#source-reference
    fields:
      - {at: spec.sourceRef, namespace: "{.namespace}", to: [GitRepository.source.toolkit.fluxcd.io]}
      - {at: spec.git.commit.signingKey.secretRef, to: [Secret]}
  - kinds: [Alert.notification.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/notification/alerts/
    fields:
      - {at: spec.providerRef, to: [Provider.notification.toolkit.fluxcd.io]}
      - at: spec.eventSources[]
        namespace: "{.namespace}"
        to: &reconciled
          - Kustomization.kustomize.toolkit.fluxcd.io
          - HelmRelease.helm.toolkit.fluxcd.io
          - GitRepository.source.toolkit.fluxcd.io
          - OCIRepository.source.toolkit.fluxcd.io
          - HelmRepository.source.toolkit.fluxcd.io
          - HelmChart.source.toolkit.fluxcd.io
          - Bucket.source.toolkit.fluxcd.io
          - ImageRepository.image.toolkit.fluxcd.io
          - ImagePolicy.image.toolkit.fluxcd.io
          - ImageUpdateAutomation.image.toolkit.fluxcd.io
        need: wanted
  - kinds: [Receiver.notification.toolkit.fluxcd.io]
    source: https://fluxcd.io/flux/components/notification/receivers/#resources
    fields:
      - {at: "spec.resources[]", namespace: "{.namespace}", to: *reconciled}

  # Secrets
  - kinds: [ExternalSecret.external-secrets.io]
    source: https://external-secrets.io/latest/api/externalsecret/
    fields:
      - {at: spec.secretStoreRef, to: &stores [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io], when: ["spec.data[].remoteRef"], unless: ["spec.data[].sourceRef"]}
      - {at: spec.secretStoreRef, to: *stores, when: [spec.dataFrom], unless: [spec.data, "spec.dataFrom[].sourceRef"]}
      - {at: "spec.data*[].sourceRef.storeRef", to: *stores}
      - {at: "spec.dataFrom[].sourceRef.generatorRef", to: [Password.generators.external-secrets.io, ClusterGenerator.generators.external-secrets.io, "*"]}
      - {at: "spec.target.template.templateFrom[].configMap", key: ".items[].key", to: [ConfigMap]}
      - {at: "spec.target.template.templateFrom[].secret", key: ".items[].key", to: [Secret]}
  - kinds: [ClusterExternalSecret.external-secrets.io]
    source: https://external-secrets.io/latest/api/clusterexternalsecret/
    fields:
      - {at: spec.externalSecretSpec.secretStoreRef, namespace: "*", to: *stores}
  - kinds: [PushSecret.external-secrets.io]
    source: https://external-secrets.io/latest/api/pushsecret/
    fields:
      - {at: "spec.secretStoreRefs[]", to: *stores}
      - {at: spec.selector.secret, to: [Secret]}
  - kinds: [SecretStore.external-secrets.io]
    source: https://external-secrets.io/latest/api/secretstore/
    fields:
      - {at: "spec.provider.**.*ecretRef", to: [Secret], when: [.key]}
      - {at: "spec.provider.**.serviceAccountRef", to: [ServiceAccount]}
  - kinds: [ClusterSecretStore.external-secrets.io]
    source: https://external-secrets.io/latest/api/clustersecretstore/
    fields:
      - {at: "spec.provider.**.*ecretRef", namespace: "{.namespace|=*}", to: [Secret], when: [.key]}
      - {at: "spec.provider.**.serviceAccountRef", namespace: "{.namespace|=*}", to: [ServiceAccount]}
  - kinds: [VaultStaticSecret.secrets.hashicorp.com, VaultDynamicSecret.secrets.hashicorp.com, VaultPKISecret.secrets.hashicorp.com]
    source: https://developer.hashicorp.com/vault/docs/deploy/kubernetes/vso/api-reference
    fields:
      - {at: spec.vaultAuthRef, format: namespace/name, to: [VaultAuth.secrets.hashicorp.com]}
  - kinds: [VaultAuth.secrets.hashicorp.com]
    source: https://developer.hashicorp.com/vault/docs/deploy/kubernetes/vso/api-reference#vaultauthspec
    fields:
      - {at: spec.vaultConnectionRef, format: namespace/name, to: [VaultConnection.secrets.hashicorp.com]}

  # Certificates
  - kinds: [Certificate.cert-manager.io]
    source: https://cert-manager.io/docs/usage/certificate/
    fields:
      - {at: spec.issuerRef, to: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]}
      - {at: "spec.keystores.*.passwordSecretRef", to: [Secret]}
  - kinds: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]
    source: https://cert-manager.io/docs/configuration/#cluster-resource-namespace
    fields:
      - {at: spec.acme.privateKeySecretRef, to: [Secret], need: optional}
      - {at: spec.ca.secretName, to: [Secret]}
      - {at: "spec.acme.solvers[].dns01.*.*SecretRef", to: [Secret]}
      - {at: spec.acme.externalAccountBinding.keySecretRef, to: [Secret]}
  - kinds: [Ingress.networking.k8s.io, Gateway.gateway.networking.k8s.io]
    source: https://cert-manager.io/docs/usage/ingress/#supported-annotations
    fields:
      - {at: "metadata.annotations[cert-manager.io/cluster-issuer]", to: [ClusterIssuer.cert-manager.io], when: ["spec.**.tls"]}
      - {at: "metadata.annotations[cert-manager.io/issuer]", to: [Issuer.cert-manager.io], when: ["spec.**.tls"], unless: ["metadata.annotations[cert-manager.io/issuer-*]"]}
  - kinds: [Bundle.trust.cert-manager.io]
    source: https://cert-manager.io/docs/trust/trust-manager/#usage
    fields:
      - {at: "spec.sources[].secret", to: [Secret]}
      - {at: "spec.sources[].configMap", to: [ConfigMap]}

  # Routes
  - kinds: [HTTPRoute.gateway.networking.k8s.io, GRPCRoute.gateway.networking.k8s.io, TLSRoute.gateway.networking.k8s.io, TCPRoute.gateway.networking.k8s.io, UDPRoute.gateway.networking.k8s.io]
    source: https://gateway-api.sigs.k8s.io/reference/spec/
    fields:
      - {at: "spec.parentRefs[]", namespace: "{.namespace}", to: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io, XListenerSet.gateway.networking.x-k8s.io], role: parent}
      - {at: "spec.rules[].backendRefs[]", namespace: "{.namespace}", port: .port, to: [Service, "*"], role: backend, unless: [.weight=0, ".name=*@*"]}
      - {at: "spec.rules[].filters[].requestMirror.backendRef", namespace: "{.namespace}", port: .port, to: [Service], role: backend}
      - {at: "spec.rules[].filters[].extensionRef", to: ["*"], unless: [".name=*@*"]}
  - kinds: [Gateway.gateway.networking.k8s.io]
    source: https://gateway-api.sigs.k8s.io/api-types/gateway/
    fields:
      - {at: spec.gatewayClassName, to: [GatewayClass.gateway.networking.k8s.io]}
      - {at: "spec.listeners[].tls.certificateRefs[]", namespace: "{.namespace}", to: [Secret]}
  - kinds: [ListenerSet.gateway.networking.k8s.io]
    source: https://gateway-api.sigs.k8s.io/geps/gep-1713/
    fields:
      - {at: spec.parentRef, namespace: "{.namespace}", to: [Gateway.gateway.networking.k8s.io], role: parent}
      - {at: "spec.listeners[].tls.certificateRefs[]", namespace: "{.namespace}", to: [Secret]}
  - kinds: [SecurityPolicy.gateway.envoyproxy.io, BackendTrafficPolicy.gateway.envoyproxy.io, ClientTrafficPolicy.gateway.envoyproxy.io, EnvoyExtensionPolicy.gateway.envoyproxy.io]
    source: https://gateway.envoyproxy.io/docs/api/extension_types/#policytargetreferences
    fields:
      - {at: "spec.targetRefs[]", to: &policed [HTTPRoute.gateway.networking.k8s.io, GRPCRoute.gateway.networking.k8s.io, Gateway.gateway.networking.k8s.io], need: wanted}
      - {at: spec.targetRef, to: *policed, need: wanted}
      - {at: spec.oidc.clientSecret, namespace: "{.namespace}", to: [Secret]}
      - {at: spec.basicAuth.users, namespace: "{.namespace}", to: [Secret]}
  - kinds: [BackendTLSPolicy.gateway.networking.k8s.io]
    source: https://gateway-api.sigs.k8s.io/api-types/backendtlspolicy/
    fields:
      - {at: "spec.targetRefs[]", to: [Service], need: wanted}
      - {at: "spec.validation.caCertificateRefs[]", to: [ConfigMap, Secret]}
  - kinds: [TraefikService.traefik.io]
    source: https://doc.traefik.io/traefik/reference/routing-configuration/kubernetes/crd/http/traefikservice/
    fields:
      - {at: "spec.weighted.services[]", namespace: "{.namespace}", port: .port, to: [Service, TraefikService.traefik.io], role: backend, unless: [".name=*@*"]}
  - kinds: [IngressRoute.traefik.io, IngressRouteTCP.traefik.io, IngressRouteUDP.traefik.io]
    source: https://doc.traefik.io/traefik/reference/routing-configuration/kubernetes/crd/http/ingressroute/
    fields:
      - {at: "spec.routes[].services[]", namespace: "{.namespace}", port: .port, to: [Service, TraefikService.traefik.io], role: backend, unless: [".name=*@*"]}
      - {at: spec.tls.secretName, to: [Secret], need: wanted}
  - kinds: [IngressRoute.traefik.io]
    source: https://doc.traefik.io/traefik/reference/routing-configuration/kubernetes/crd/http/middleware/
    fields:
      - {at: "spec.routes[].middlewares[]", namespace: "{.namespace}", to: [Middleware.traefik.io], unless: [".name=*@*"]}
  - kinds: [Middleware.traefik.io]
    source: https://doc.traefik.io/traefik/reference/routing-configuration/kubernetes/crd/http/middleware/
    fields:
      - {at: "spec.chain.middlewares[]", namespace: "{.namespace}", to: [Middleware.traefik.io], unless: [".name=*@*"]}
      - {at: spec.basicAuth.secret, to: [Secret]}
  - kinds: [IngressRoute.traefik.containo.us, IngressRouteTCP.traefik.containo.us, IngressRouteUDP.traefik.containo.us]
    source: https://doc.traefik.io/traefik/v2.9/routing/providers/kubernetes-crd/
    fields:
      - {at: "spec.routes[].services[]", namespace: "{.namespace}", port: .port, to: [Service, TraefikService.traefik.containo.us], role: backend, unless: [".name=*@*"]}
      - {at: spec.tls.secretName, to: [Secret], need: wanted}
  - kinds: [VirtualService.networking.istio.io]
    source: https://istio.io/latest/docs/reference/config/networking/virtual-service/
    fields:
      - {at: "spec.*[].route[].destination", name: .host, format: host, port: .port.number, to: [Service], role: backend}
      - {at: "spec.gateways[]", format: namespace/name, to: [Gateway.networking.istio.io], role: parent, unless: [.=mesh]}
  - kinds: [Gateway.networking.istio.io]
    source: https://istio.io/latest/docs/reference/config/networking/gateway/#ServerTLSSettings
    fields:
      - {at: "spec.servers[].tls.credentialName", namespace: "*", to: [Secret], unless: [".=*:*"]}

  # Databases and storage
  - kinds: [Cluster.postgresql.cnpg.io]
    source: https://cloudnative-pg.io/documentation/current/cloudnative-pg.v1/
    fields:
      - {at: "spec.*torage.storageClass", to: [StorageClass.storage.k8s.io], role: claim}
      - {at: spec.superuserSecret, to: [Secret], when: [spec.enableSuperuserAccess]}
      - {at: "spec.bootstrap.*.secret", to: [Secret]}
      - {at: "spec.managed.roles[].passwordSecret", to: [Secret]}
      - {at: "spec.backup.barmanObjectStore.*Credentials.*", to: [Secret], when: [.key]}
      - {at: "spec.plugins[].parameters.barmanObjectName", to: [ObjectStore.barmancloud.cnpg.io]}
      - {at: spec.imageCatalogRef, to: [ImageCatalog.postgresql.cnpg.io, ClusterImageCatalog.postgresql.cnpg.io]}
  - kinds: [ScheduledBackup.postgresql.cnpg.io, Pooler.postgresql.cnpg.io, Database.postgresql.cnpg.io]
    source: https://cloudnative-pg.io/documentation/current/cloudnative-pg.v1/
    fields:
      - {at: spec.cluster, to: [Cluster.postgresql.cnpg.io]}
  - kinds: [ObjectStore.barmancloud.cnpg.io]
    source: https://cloudnative-pg.io/plugin-barman-cloud/docs/object_stores/
    fields:
      - {at: "spec.configuration.*Credentials.*", to: [Secret], when: [.key]}
  - kinds: [PostgresCluster.postgres-operator.crunchydata.com]
    source: https://access.crunchydata.com/documentation/postgres-operator/latest/references/crd
    fields:
      - {at: "spec.backups.pgbackrest.configuration[].secret", key: ".items[].key", to: [Secret]}
      - {at: spec.databaseInitSQL, to: [ConfigMap]}
      - {at: "spec.instances[].dataVolumeClaimSpec.storageClassName", to: [StorageClass.storage.k8s.io], role: claim}
  - kinds: [CephObjectStoreUser.ceph.rook.io]
    source: https://rook.io/docs/rook/latest/CRDs/Object-Storage/ceph-object-store-user-crd/
    fields:
      - {at: spec.store, namespace: "{spec.clusterNamespace}", to: [CephObjectStore.ceph.rook.io]}
  - kinds: [ObjectBucketClaim.objectbucket.io]
    source: https://rook.io/docs/rook/latest/Storage-Configuration/Object-Storage-RGW/ceph-object-bucket-claim/
    fields:
      - {at: spec.storageClassName, to: [StorageClass.storage.k8s.io], role: claim}
  - kinds: [ReplicationSource.volsync.backube]
    source: https://volsync.readthedocs.io/en/stable/usage/restic/index.html
    fields:
      - {at: spec.sourcePVC, to: [PersistentVolumeClaim], role: backup}
  - kinds: [ReplicationSource.volsync.backube, ReplicationDestination.volsync.backube]
    source: https://volsync.readthedocs.io/en/stable/usage/restic/index.html
    fields:
      - {at: "spec.*.repository", to: [Secret]}
      - {at: spec.rclone.rcloneConfig, to: [Secret]}
      - {at: "spec.*.*torageClassName", to: [StorageClass.storage.k8s.io]}
      - {at: "spec.*.volumeSnapshotClassName", to: [VolumeSnapshotClass.snapshot.storage.k8s.io]}

  # Monitoring and scaling
  - kinds: [Prometheus.monitoring.coreos.com, PrometheusAgent.monitoring.coreos.com, Alertmanager.monitoring.coreos.com]
    source: https://prometheus-operator.dev/docs/api-reference/api/
    fields:
      - {at: spec.serviceAccountName, to: [ServiceAccount]}
      - {at: "spec.secrets[]", to: [Secret]}
      - {at: "spec.configMaps[]", to: [ConfigMap]}
      - {at: spec.configSecret, to: [Secret], need: wanted}
      - {at: spec.additionalScrapeConfigs, to: [Secret]}
      - {at: spec.thanos.objectStorageConfig, to: [Secret]}
      - {at: "spec.remoteWrite[].basicAuth.*", to: [Secret]}
      - {at: spec.alertmanagerConfiguration, to: [AlertmanagerConfig.monitoring.coreos.com]}
      - {at: spec.storage.volumeClaimTemplate.spec.storageClassName, to: [StorageClass.storage.k8s.io], role: claim}
  - kinds: [ServiceMonitor.monitoring.coreos.com, PodMonitor.monitoring.coreos.com, ScrapeConfig.monitoring.coreos.com, Probe.monitoring.coreos.com]
    source: https://prometheus-operator.dev/docs/api-reference/api/
    fields:
      - {at: "spec.**.basicAuth.*", to: [Secret], need: wanted}
      - {at: "spec.**.bearerTokenSecret", to: [Secret], need: wanted}
      - {at: "spec.**.authorization.credentials", to: [Secret], need: wanted}
      - {at: "spec.**.tlsConfig.*.secret", to: [Secret], need: wanted}
  - kinds: [AlertmanagerConfig.monitoring.coreos.com]
    source: https://prometheus-operator.dev/docs/api-reference/api/#monitoring.coreos.com/v1alpha1.Receiver
    fields:
      - {at: "spec.receivers[].*Configs[].*", to: [Secret], when: [.key]}
  - kinds: [GrafanaDashboard.grafana.integreatly.org]
    source: https://grafana.github.io/grafana-operator/docs/api/#grafanadashboardspecconfigmapref
    fields:
      - {at: spec.configMapRef, to: [ConfigMap]}
  - kinds: [ScaledObject.keda.sh]
    source: https://keda.sh/docs/latest/reference/scaledobject-spec/
    fields:
      - {at: spec.scaleTargetRef, to: [Deployment.apps, StatefulSet.apps, "*"]}
  - kinds: [ScaledObject.keda.sh, ScaledJob.keda.sh]
    source: https://keda.sh/docs/latest/concepts/authentication/
    fields:
      - {at: "spec.triggers[].authenticationRef", to: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]}
  - kinds: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]
    source: https://keda.sh/docs/latest/concepts/authentication/
    fields:
      - {at: "spec.secretTargetRef[]", to: [Secret]}
      - {at: "spec.configMapTargetRef[]", to: [ConfigMap]}
  - kinds: [Canary.flagger.app]
    source: https://docs.flagger.app/usage/how-it-works
    fields:
      - {at: spec.targetRef, to: [Deployment.apps, DaemonSet.apps, "*"]}
      - {at: spec.autoscalerRef, to: [HorizontalPodAutoscaler.autoscaling, ScaledObject.keda.sh]}
      - {at: spec.ingressRef, to: [Ingress.networking.k8s.io]}
      - {at: "spec.analysis.metrics[].templateRef", namespace: "{.namespace}", to: [MetricTemplate.flagger.app]}
      - {at: "spec.analysis.alerts[].providerRef", namespace: "{.namespace}", to: [AlertProvider.flagger.app]}
  - kinds: [MetricTemplate.flagger.app, AlertProvider.flagger.app]
    source: https://docs.flagger.app/usage/metrics#custom-metrics
    fields:
      - {at: "spec.**.secretRef", to: [Secret]}
