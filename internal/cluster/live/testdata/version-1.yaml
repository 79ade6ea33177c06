# Every release must read this file. Never change it; add one for a new version.
kind: GitlintSnapshot
version: 1
takenAt: 2026-03-01T08:00:00Z
kubeVersion: 1.34.3
crds: 471
namespace: team
unlisted:
  - group: batch
    kind: CronJob
    reason: forbidden
workloads:
  - apiVersion: apps/v1
    kind: Deployment
    namespace: team
    name: web
    labels:
      helm.toolkit.fluxcd.io/driftDetection: disabled
    annotations:
      kustomize.toolkit.fluxcd.io/ssa: Merge
    managers: [{name: kustomize-controller, operation: Apply}, {name: kubectl-set, operation: Update, subresource: resize}]
    containers:
      - name: app
        list: spec.template.spec.containers
        atomic: true
        limits:
          memory:
            value: 1Gi
            managers: [{name: kubectl-set, operation: Update, subresource: resize}]
        requests:
          cpu:
            value: "1"
            managers: [{name: kustomize-controller, operation: Apply}]
apis:
  - apps/v1
  - apps/v1/Deployment
