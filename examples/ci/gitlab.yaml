# Add to .gitlab-ci.yml.
gitlint:
  image: buildpack-deps:stable-scm # Any image with git, curl and tar.
  variables:
    GIT_DEPTH: "0" # The merge base must be in the clone.
    VERSION: 0.1.0
    GITLINT_FLUX_CACHE_DIR: $CI_PROJECT_DIR/.cache/gitlint
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # GitLab compares a merge request's report with the default branch's.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        GITLINT_FLUX_FAIL_ON: never
  cache:
    key: gitlint
    paths: [.cache/gitlint]
    when: always
  before_script:
    - |
      (
        set -e
        cd "$(mktemp -d)"
        release=https://github.com/OWNER/gitlint/releases/download/v$VERSION
        curl -fsSL -O "$release/gitlint_${VERSION}_linux_amd64.tar.gz" -O "$release/gitlint_${VERSION}_checksums.txt"
        sha256sum --check --ignore-missing "gitlint_${VERSION}_checksums.txt"
        tar -xzf "gitlint_${VERSION}_linux_amd64.tar.gz" -C /usr/local/bin gitlint
      )
  script:
    # The reports list every finding, or GitLab would show the old ones as fixed.
    - gitlint clusters --fail-on never --output gitlab=gl-code-quality.json --output junit=gitlint.xml >/dev/null
    # The gate blocks on the new ones. A merged-results pipeline is based on the target's tip.
    - GITLINT_FLUX_BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}" gitlint clusters
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality.json
      junit: gitlint.xml
