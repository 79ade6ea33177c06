apiVersion: kubeless.io/v1beta1
kind: Function
metadata:
  name: thumbnail
  namespace: functions
spec:
  runtime: go1.14
  handler: thumbnail.Handle
  deployment:
    spec:
      template:
        spec:
          containers:
            - name: thumbnail
              resources:
                requests:
                  cpu: 100m
                  memory: 128Mi
                limits:
                  memory: 256Mi
