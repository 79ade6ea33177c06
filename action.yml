name: gitlint for Flux
description: Render a Flux repository, Helm hooks included, and block the changes that would fail in the cluster.
branding:
  icon: git-merge
  color: blue

inputs:
  path:
    description: What to lint, one path on each line.
    default: .
  working-directory:
    description: The folder to run in, where the repository is not checked out at the top of the workspace.
    default: .
  fleet:
    description: The repository whose clusters apply this one, as a folder or a Git URL. It replaces the config's `fleet`.
    default: ""
  base:
    description: The revision to judge the change against. "auto" takes it from the event, and "none" reports every finding.
    default: auto
  fail-on:
    description: The lowest severity that fails the check (error, warning, info or never).
    default: error
  accept:
    description: Findings of the rules about changes to accept, as RULE or RULE=OBJECT, one on each line. Commit trailers count without this.
    default: ""
  check-images:
    description: Whether to ask the registries if the images exist.
    default: "false"
  shard:
    description: The part of the clusters to take, as I/N.
    default: ""
  args:
    description: More flags for gitlint, split at white space. Quotes mean nothing here.
    default: ""
  sarif:
    description: A file to write a SARIF report to.
    default: ""
  diff:
    description: Whether to add the rendered difference to the summary and the comment.
    default: "true"
  comment:
    description: "Whether to keep one pull-request comment up to date. Needs `pull-requests: write`."
    default: "false"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  cache:
    description: Whether to keep downloads and renders in the Actions cache. "auto" does so only in a private repository, since a fork can read a public one's cache.
    default: auto
  version:
    description: The release to download, such as v1.2.3, or "source". The default is the action's own revision.
    default: ""
  binary:
    description: A gitlint that is installed already, to use instead of a release.
    default: ""

outputs:
  exit-code:
    description: gitlint's exit code.
    value: ${{ steps.lint.outputs.exit-code }}
  json:
    description: The path of the JSON report. It is empty after exit code 2.
    value: ${{ steps.lint.outputs.json }}
  markdown:
    description: The path of the Markdown report.
    value: ${{ steps.lint.outputs.markdown }}
  sarif:
    description: The path of the SARIF report, if one was written.
    value: ${{ steps.lint.outputs.sarif }}
  base:
    description: The revision that the change was judged against, if any.
    value: ${{ steps.base.outputs.base }}

runs:
  using: composite
  steps:
    - id: install
      name: Get gitlint
      shell: bash
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - id: built
      name: Restore an earlier build
      if: steps.install.outputs.source != '' && inputs.cache != 'false'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.binary }}
        key: gitlint-flux-build-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.source }}

    # setup-go changes the job's later steps too, so it runs only where the job has no Go of its own.
    - name: Set up Go
      if: steps.install.outputs.source != '' && steps.built.outputs.cache-hit != 'true' && steps.install.outputs.has-go != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false

    - name: Undo setup-go's GOTOOLCHAIN
      if: steps.install.outputs.source != '' && steps.built.outputs.cache-hit != 'true' && steps.install.outputs.has-go != 'true'
      shell: bash
      env:
        TOOLCHAIN: ${{ steps.install.outputs.toolchain }}
      run: echo "GOTOOLCHAIN=$TOOLCHAIN" >>"$GITHUB_ENV"

    - name: Build gitlint
      if: steps.install.outputs.source != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        CGO_ENABLED: "0"
        GOTOOLCHAIN: auto
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$BINARY" ./cmd/gitlint

    - name: Save the build
      if: steps.install.outputs.source != '' && steps.built.outputs.cache-hit != 'true' && inputs.cache != 'false'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.binary }}
        key: gitlint-flux-build-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.source }}

    - id: restored
      name: Restore downloads and renders
      if: inputs.cache == 'true' || inputs.cache == 'auto' && github.event.repository.private
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: gitlint-flux-${{ runner.os }}-${{ steps.install.outputs.scope }}-${{ github.sha }}
        restore-keys: gitlint-flux-${{ runner.os }}-${{ steps.install.outputs.scope }}-

    - id: base
      name: Find the base
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/base.sh"

    - id: lint
      name: Lint
      shell: bash
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        CACHE: ${{ steps.install.outputs.cache }}
        BASE: ${{ steps.base.outputs.base }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FLEET: ${{ inputs.fleet }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_CHECK_IMAGES: ${{ inputs.check-images }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_DIFF: ${{ inputs.diff }}
      run: bash "$GITHUB_ACTION_PATH/action/lint.sh"

    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.lint.outputs.markdown != '' }}
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        SCOPE: ${{ steps.install.outputs.scope }}
        REPORT: ${{ steps.lint.outputs.markdown }}
        DIFF: ${{ steps.lint.outputs.diff }}
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"

    - name: Save downloads and renders
      if: ${{ !cancelled() && steps.restored.outcome == 'success' && steps.lint.outputs.json != '' && steps.restored.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: gitlint-flux-${{ runner.os }}-${{ steps.install.outputs.scope }}-${{ github.sha }}
