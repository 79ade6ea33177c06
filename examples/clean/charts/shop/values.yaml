replicas: 2
resources: {}
assets:
  resources: {}
migrations:
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
    limits:
      memory: 512Mi
