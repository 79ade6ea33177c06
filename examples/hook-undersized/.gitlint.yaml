version: 1
clusters:
  - name: prod
    path: clusters/prod
    # The cloud provider installs most of these, so Git does not show them.
    crds: 470
