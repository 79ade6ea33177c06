apiVersion: apps/v1
kind: Deployment
metadata:
  name: gallery
spec:
  selector:
    matchLabels:
      app: gallery
  template:
    metadata:
      labels:
        app: gallery
    spec:
      containers:
        - name: gallery
          image: registry.example.com/media/gallery:2.4.1
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
---
apiVersion: v1
kind: Service
metadata:
  name: gallery
spec:
  selector:
    app: gallery
  ports:
    - port: 80
      targetPort: 8080
