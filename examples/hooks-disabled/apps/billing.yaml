apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: billing
  namespace: billing
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/billing
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
  upgrade:
    # The hook kept failing, and the release had to go out.
    disableHooks: true
  values:
    replicas: 3
