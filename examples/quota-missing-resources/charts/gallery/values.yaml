replicas: 2
resources: {}
assets:
  resources: {}
