apiVersion: v1
kind: ResourceQuota
metadata:
  name: compute
  namespace: media
spec:
  hard:
    requests.cpu: "4"
    requests.memory: 8Gi
    limits.memory: 16Gi
