apiVersion: v2
name: orders
version: 2.3.0
appVersion: 2.3.0
