package fleettest

const gitRepository = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: "https://git.example.test/platform/fleet", ref: {branch: main}}
`

const kustomization = `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  interval: 10m
  path: ./%s
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
`

const release = `apiVersion: v1
kind: Namespace
metadata: {name: APP}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: APP, namespace: APP}
spec: {interval: 1h, url: "URL"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: APP, namespace: APP}
spec:
  interval: 10m
  chart:
    spec:
      chart: APP
      version: VERSION
      sourceRef: {kind: HelmRepository, name: APP}
  values:
    site: SITE
    hook:
      memory: 1Gi
`

const overlay = `resources: [../base]
patches:
  - target: {kind: HelmRelease}
    patch: |
      - {op: add, path: /spec/values/replicas, value: %d}
`

const refused = `apiVersion: v1
kind: Namespace
metadata: {name: APP-jobs}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: APP-jobs}
spec:
  hard: {limits.memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: refused, namespace: APP-jobs}
spec:
  selector:
    matchLabels: {app: refused}
  template:
    metadata:
      labels: {app: refused}
    spec:
      containers:
        - {name: main, image: "busybox:1.37"}
`

const values = `site: none
replicas: 1
hook: {memory: 1Gi}
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}
`

const helpers = `{{- define "labels" -}}
app.kubernetes.io/instance: {{ .Release.Name }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
site: {{ .Values.site }}
{{- end }}
`

const hook = `apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-sync
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: sync
          image: registry.example.test/kubectl:1.34.1
          command: [kubectl, apply, -f, /manifests]
          resources:
            limits: {memory: {{ .Values.hook.memory }}}
{{- if .Capabilities.APIVersions.Has "app0.example.test/v1" }}
---
apiVersion: app0.example.test/v1
kind: Thing
metadata: {name: {{ .Release.Name }}}
{{- end }}
`

const workload = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-PART
  labels: {{- include "labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {part: PART}
  template:
    metadata:
      labels:
        part: PART
        {{- include "labels" . | nindent 8 }}
    spec:
      containers:
        - name: server
          image: registry.example.test/server:{{ .Capabilities.KubeVersion.Minor }}
          ports: [{name: http, containerPort: 8080}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-PART
  labels: {{- include "labels" . | nindent 4 }}
spec:
  selector: {part: PART}
  ports: [{port: 80, targetPort: http}]
`

const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things.{{ .Release.Namespace }}.example.test
spec:
  group: {{ .Release.Namespace }}.example.test
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
`
