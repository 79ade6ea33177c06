rules:
  performance:
    # Tests build their input in helper functions.
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  imports:
    # Tables are data files, which Regal does not read.
    unresolved-import:
      except-imports: [data.gitlint.tables.*]
    unresolved-reference:
      except-paths: [data.gitlint.tables.*]
