version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - forbidigo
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
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^resource\.(ParseQuantity|MustParse|Quantity\.Unmarshal(JSON|CBOR)?)$
          pkg: ^k8s\.io/apimachinery/pkg/api/resource$
          msg: Call quantity.Parse, which refuses the texts on which this runs for hours.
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
