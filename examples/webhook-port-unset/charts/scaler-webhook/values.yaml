replicas: 1
hostNetwork: false
serving:
  port: 9443
health:
  port: 8081
metrics:
  enabled: false
  port: 8080
