apiVersion: v2
name: scaler-webhook
version: 2.11.1
appVersion: 2.11.1
