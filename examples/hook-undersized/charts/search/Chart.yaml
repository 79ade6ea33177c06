apiVersion: v2
name: search
version: 0.4.0
appVersion: 0.4.0
