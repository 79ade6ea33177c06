# Every finding as a code scanning alert. GitHub itself tells new alerts from old ones.
name: gitlint alerts

on:
  pull_request:
  push:
    branches: [main]

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  gitlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/gitlint@v0.1.0
        with:
          path: clusters
          base: none
          fail-on: never
          sarif: gitlint.sarif
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: gitlint.sarif
          category: gitlint
