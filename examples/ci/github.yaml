# Copy to .github/workflows/gitlint.yaml.
name: gitlint

on:
  pull_request:
  merge_group: # Without this, a required check never reports in a merge queue.
  push:
    branches: [main] # Fills the cache that pull requests start from.

permissions:
  contents: read
  pull-requests: write # Only for the comment.

jobs:
  gitlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/gitlint@v0.1.0
        with:
          path: clusters
          comment: true
