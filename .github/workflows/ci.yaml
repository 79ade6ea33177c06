name: CI

on:
  pull_request:
  merge_group:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        checks: [scripts rego lint test, race]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run ${{ matrix.checks }}

  # The action itself, built from this checkout, on each system that has a release.
  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Make a repository of each example
        shell: bash
        run: for example in clean hook-undersized; do git init --quiet "examples/$example"; done
      - uses: ./
        with:
          working-directory: examples/clean
          base: none
      - id: faulty
        uses: ./
        continue-on-error: true
        with:
          working-directory: examples/hook-undersized
          base: none
      - name: The faulty example must block
        shell: bash
        env:
          CODE: ${{ steps.faulty.outputs.exit-code }}
        run: test "$CODE" = 1
