kind: GitlintSnapshot
version: 1
takenAt: 2026-12-29T05:47:22Z
kubeVersion: 1.34.3
crds: 0
workloads:
  - apiVersion: apps/v1
    kind: Deployment
    namespace: team
    name: db
    managers: [{name: kustomize-controller, operation: Apply}, {name: kubectl-set, operation: Update}]
    containers:
      - name: db
        list: spec.template.spec.containers
        limits:
          memory:
            value: 2Gi
            managers: [{name: kubectl-set, operation: Update}]
        requests:
          cpu:
            value: 100m
            managers: [{name: kustomize-controller, operation: Apply}]
apis:
  - admissionregistration.k8s.io/v1
  - admissionregistration.k8s.io/v1/MutatingWebhookConfiguration
  - admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy
  - admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding
  - admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration
  - apiextensions.k8s.io/v1
  - apiextensions.k8s.io/v1/CustomResourceDefinition
  - apiregistration.k8s.io/v1
  - apiregistration.k8s.io/v1/APIService
  - apps/v1
  - apps/v1/ControllerRevision
  - apps/v1/DaemonSet
  - apps/v1/Deployment
  - apps/v1/ReplicaSet
  - apps/v1/StatefulSet
  - authentication.k8s.io/v1
  - authentication.k8s.io/v1/SelfSubjectReview
  - authentication.k8s.io/v1/TokenReview
  - authorization.k8s.io/v1
  - authorization.k8s.io/v1/LocalSubjectAccessReview
  - authorization.k8s.io/v1/SelfSubjectAccessReview
  - authorization.k8s.io/v1/SelfSubjectRulesReview
  - authorization.k8s.io/v1/SubjectAccessReview
  - autoscaling/v1
  - autoscaling/v1/HorizontalPodAutoscaler
  - autoscaling/v2
  - autoscaling/v2/HorizontalPodAutoscaler
  - batch/v1
  - batch/v1/CronJob
  - batch/v1/Job
  - certificates.k8s.io/v1
  - certificates.k8s.io/v1/CertificateSigningRequest
  - coordination.k8s.io/v1
  - coordination.k8s.io/v1/Lease
  - discovery.k8s.io/v1
  - discovery.k8s.io/v1/EndpointSlice
  - events.k8s.io/v1
  - events.k8s.io/v1/Event
  - flowcontrol.apiserver.k8s.io/v1
  - flowcontrol.apiserver.k8s.io/v1/FlowSchema
  - flowcontrol.apiserver.k8s.io/v1/PriorityLevelConfiguration
  - networking.k8s.io/v1
  - networking.k8s.io/v1/IPAddress
  - networking.k8s.io/v1/Ingress
  - networking.k8s.io/v1/IngressClass
  - networking.k8s.io/v1/NetworkPolicy
  - networking.k8s.io/v1/ServiceCIDR
  - node.k8s.io/v1
  - node.k8s.io/v1/RuntimeClass
  - policy/v1
  - policy/v1/PodDisruptionBudget
  - rbac.authorization.k8s.io/v1
  - rbac.authorization.k8s.io/v1/ClusterRole
  - rbac.authorization.k8s.io/v1/ClusterRoleBinding
  - rbac.authorization.k8s.io/v1/Role
  - rbac.authorization.k8s.io/v1/RoleBinding
  - resource.k8s.io/v1
  - resource.k8s.io/v1/DeviceClass
  - resource.k8s.io/v1/ResourceClaim
  - resource.k8s.io/v1/ResourceClaimTemplate
  - resource.k8s.io/v1/ResourceSlice
  - scheduling.k8s.io/v1
  - scheduling.k8s.io/v1/PriorityClass
  - storage.k8s.io/v1
  - storage.k8s.io/v1/CSIDriver
  - storage.k8s.io/v1/CSINode
  - storage.k8s.io/v1/CSIStorageCapacity
  - storage.k8s.io/v1/StorageClass
  - storage.k8s.io/v1/VolumeAttachment
  - storage.k8s.io/v1/VolumeAttributesClass
  - v1
  - v1/Binding
  - v1/ComponentStatus
  - v1/ConfigMap
  - v1/Endpoints
  - v1/Event
  - v1/LimitRange
  - v1/Namespace
  - v1/Node
  - v1/PersistentVolume
  - v1/PersistentVolumeClaim
  - v1/Pod
  - v1/PodTemplate
  - v1/ReplicationController
  - v1/ResourceQuota
  - v1/Secret
  - v1/Service
  - v1/ServiceAccount
