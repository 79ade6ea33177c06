# What the operator makes of the Function, written by hand in the form that
# `kubectl get deployments -o yaml --show-managed-fields` prints, and cut short.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thumbnail
  namespace: functions
  managedFields:
    - {manager: function-controller, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}
spec:
  template:
    spec:
      initContainers:
        - name: prepare
        - name: compile
      containers:
        - name: thumbnail
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 256Mi
