{{- if .Values.autoscaling.enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-scaling
  annotations:
    helm.sh/hook: post-install,post-upgrade
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: apply
          image: registry.k8s.io/kubectl:v1.34.1
          args: [apply, --filename, https://config.example.com/search/scaling.yaml]
          resources:
            requests:
              memory: 128Mi
            limits:
              memory: 256Mi
{{- end }}
