apiVersion: v2
name: billing
version: 5.1.0
appVersion: 5.1.0
