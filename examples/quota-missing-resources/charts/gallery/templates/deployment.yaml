apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ .Release.Name }}
    spec:
      initContainers:
        - name: fetch-assets
          image: registry.example.com/{{ .Chart.Name }}:{{ .Chart.AppVersion }}
          args: [fetch-assets]
          resources: {{- toYaml .Values.assets.resources | nindent 12 }}
      containers:
        - name: server
          image: registry.example.com/{{ .Chart.Name }}:{{ .Chart.AppVersion }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
