# The file names only tell `gitlint pre-commit` whether this is a commit or `run --all-files`.
# always_run covers a commit that only deletes files, or only touches a chart's other files.
# verbose shows the warnings of a run that passes.
- id: gitlint-flux-release
  name: gitlint (Flux)
  description: Render the Flux repository and block a commit that adds a fault. Downloads gitlint's release.
  entry: action/hook.sh
  language: script
  files: \.ya?ml$
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: gitlint-flux
  name: gitlint (Flux)
  description: Render the Flux repository and block a commit that adds a fault. Builds gitlint with Go.
  entry: gitlint pre-commit
  language: golang
  files: \.ya?ml$
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: gitlint-flux-system
  name: gitlint (Flux)
  description: Render the Flux repository and block a commit that adds a fault. Uses the gitlint on PATH.
  entry: gitlint pre-commit
  language: system
  files: \.ya?ml$
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
