# A fleet's clusters, split over four jobs. Require the check "gitlint".
name: gitlint

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/gitlint@v0.1.0
        with:
          path: clusters
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}

  gitlint:
    needs: shard
    if: always() # A skipped check would count as passed.
    runs-on: ubuntu-latest
    steps:
      - env:
          RESULT: ${{ needs.shard.result }}
        run: test "$RESULT" = success
