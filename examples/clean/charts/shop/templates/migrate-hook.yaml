apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.com/{{ .Chart.Name }}:{{ .Chart.AppVersion }}
          args: [migrate, --to-latest]
          resources: {{- toYaml .Values.migrations.resources | nindent 12 }}
