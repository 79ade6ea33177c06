apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: orders
  namespace: orders
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/orders
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
  values:
    migrations:
      backoffLimit: 0
