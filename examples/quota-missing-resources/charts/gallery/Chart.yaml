apiVersion: v2
name: gallery
version: 1.6.0
appVersion: 1.6.0
