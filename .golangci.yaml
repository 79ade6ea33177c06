version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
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
    # A package imports its own subpackages and lower layers; stages never import each other.
    # Tests may import anything. A "lax" rule refuses what it denies, unless it allows it by name.
    depguard:
      rules:
        model:
          files: ["**/internal/model/*.go", "!$test"]
          allow: [$gostd]
        foundations:
          list-mode: lax
          files:
            - "**/internal/ballast/**"
            - "**/internal/cache/**"
            - "**/internal/cluster/**"
            - "**/internal/fluxapi/*.go"
            - "**/internal/git/**"
            - "**/internal/kube/**"
            - "**/internal/kustomization/**"
            - "**/internal/memo/**"
            - "**/internal/secret/**"
            - "**/internal/templates/**"
            - "**/internal/tree/**"
            - "**/internal/worker/**"
            - "**/internal/yamlpos/**"
            - "!$test"
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/, desc: a foundation imports only model and other foundations}
          allow:
            - github.com/gitlint/gitlint/internal/ballast
            - github.com/gitlint/gitlint/internal/cache
            - github.com/gitlint/gitlint/internal/cluster
            - github.com/gitlint/gitlint/internal/admit/kube
            - github.com/gitlint/gitlint/internal/syntax/yamlpos
            - github.com/gitlint/gitlint/internal/model
            - github.com/gitlint/gitlint/internal/repo/tree
        inputs:
          list-mode: lax
          files: ["**/internal/config/**", "**/internal/source/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/, desc: config and source import only the foundations}
          allow:
            - github.com/gitlint/gitlint/internal/model
            - github.com/gitlint/gitlint/internal/cache
            - github.com/gitlint/gitlint/internal/repo/git
            - github.com/gitlint/gitlint/internal/admit/kube
            - github.com/gitlint/gitlint/internal/repo/tree
            - github.com/gitlint/gitlint/internal/syntax/yamlpos
        stages:
          list-mode: lax
          files:
            - "**/internal/admit/**"
            - "**/internal/diff/**"
            - "**/internal/discover/**"
            - "**/internal/eval/**"
            - "**/internal/fix/**"
            - "**/internal/gate/**"
            - "**/internal/live/**"
            - "**/internal/provenance/**"
            - "**/internal/render/**"
            - "**/internal/report/**"
            - "**/internal/triage/**"
            - "!$test"
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/lint, desc: lint wires the stages and is above them}
        stage-admit:
          list-mode: lax
          files: ["$all", "!**/internal/admit/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/admit, desc: stages never import each other}
        stage-diff:
          list-mode: lax
          files: ["$all", "!**/internal/diff/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/report/diff, desc: stages never import each other}
        stage-discover:
          list-mode: lax
          files: ["$all", "!**/internal/discover/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/repo/discover, desc: stages never import each other}
        stage-eval:
          list-mode: lax
          files: ["$all", "!**/internal/eval/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/eval, desc: stages never import each other}
        stage-fix:
          list-mode: lax
          files: ["$all", "!**/internal/fix/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/fix, desc: stages never import each other}
        stage-gate:
          list-mode: lax
          files: ["$all", "!**/internal/gate/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/gate, desc: stages never import each other}
        stage-live:
          list-mode: lax
          files: ["$all", "!**/internal/live/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/cluster/live, desc: stages never import each other}
        stage-provenance:
          list-mode: lax
          files: ["$all", "!**/internal/provenance/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/locate, desc: stages never import each other}
        stage-render:
          list-mode: lax
          files: ["$all", "!**/internal/render/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/render, desc: stages never import each other}
        stage-report:
          list-mode: lax
          files: ["$all", "!**/internal/report/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/report, desc: stages never import each other}
        stage-triage:
          list-mode: lax
          files: ["$all", "!**/internal/triage/**", "!**/internal/lint/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/triage, desc: stages never import each other}
        cli:
          list-mode: lax
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/gitlint/gitlint/internal/cli, desc: only the main package imports cli}
        opa:
          list-mode: lax
          files: ["$all", "!**/internal/eval/**", "!$test"]
          deny:
            - {pkg: github.com/open-policy-agent/opa, desc: only eval runs Rego}
        engines:
          list-mode: lax
          files: ["$all", "!**/internal/render/**", "!**/internal/source/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm, desc: only render and source use Helm}
            - {pkg: sigs.k8s.io/kustomize/api, desc: only render runs kustomize}
          allow: [sigs.k8s.io/kustomize/api/konfig, sigs.k8s.io/kustomize/api/types]
        cluster:
          list-mode: lax
          files: ["$all", "!**/internal/live/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go/rest, desc: only live talks to a cluster}
            - {pkg: k8s.io/client-go/tools/clientcmd, desc: only live talks to a cluster}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  timeout: 30m
