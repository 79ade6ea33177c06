apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: scaler-webhook
  namespace: autoscaling
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/scaler-webhook
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
  values:
    # The control plane cannot reach the pod network, so every port moves out of the nodes' way.
    hostNetwork: true
    serving:
      port: 31443
    health:
      port: 31081
    metrics:
      port: 31080
