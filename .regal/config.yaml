rules:
  performance:
    # Tests build their input in helper functions.
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
