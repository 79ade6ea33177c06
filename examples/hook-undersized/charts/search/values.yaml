replicas: 2
autoscaling:
  enabled: false
