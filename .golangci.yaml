version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gochecknoinits
    - gocritic
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      # staticcheck does not know that Fatal, called through testing.TB, never returns.
      - {path: _test\.go, linters: [staticcheck], text: SA5011}
  settings:
    gocritic:
      disabled-checks: [appendAssign] # Joining two local slices into a field is fine.
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  timeout: 30m
