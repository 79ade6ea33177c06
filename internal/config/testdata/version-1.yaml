# Every key of version 1. Later versions of gitlint must read this file as it is.
version: 1
clusters:
  - name: production
    path: ./clusters/prod/
    kubeVersion: 1.30
    fluxVersion: v2.6.4
    crds: 471
    variables: {DOMAIN: example.test, REPLICAS: 010}
    externals: [ci/stand-ins.yaml]
    live: snapshots/prod.yaml
  - path: clusters/staging
sources:
  GitRepository/flux-system/tenants: ../tenants
mirrors:
  https://charts.example.test: http://127.0.0.1:8879
rules:
  hook-zero-backoff: off
  hook-undersized: {severity: warning, minimum: 48Mi}
ignore:
  - rule: hook-undersized
    object: HelmRelease/team/shop
    file: apps/**
    cluster: prod*
    reason: the café's chart 1.3 fixes the hook
    until: 2027-03-01
policies: [policy]
