replicas: 2
migrations:
  backoffLimit: 3
