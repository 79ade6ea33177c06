apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: gallery
  namespace: media
spec:
  interval: 1m
  ref:
    branch: main
  url: https://git.example.com/media/gallery
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: gallery
  namespace: media
spec:
  interval: 10m
  path: ./deploy
  prune: true
  targetNamespace: media
  sourceRef:
    kind: GitRepository
    name: gallery
