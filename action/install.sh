#!/usr/bin/env bash
# Gets a released gitlint and checks its checksum. Where the action's revision has no release, the
# output "source" asks the next steps to build one.

# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# shellcheck source=action/release.sh
source "$(dirname "${BASH_SOURCE[0]}")/release.sh"

home=${RUNNER_TEMP:?}/gitlint-flux
program=gitlint
[[ ${RUNNER_OS:-} != Windows ]] || program=gitlint.exe

# Inside another composite action, the context names the outer one. The runner's folder is always right.
folder=${GITHUB_ACTION_PATH:?}
if [[ ${folder//\\//} =~ /_actions/([^/]+/[^/]+)/(.*[^/])/?$ ]]; then
  ACTION_REPOSITORY=${BASH_REMATCH[1]} ACTION_REF=${BASH_REMATCH[2]}
fi

# get TAG returns 1 where the tag has no binary for this runner.
get() {
  local target
  [[ -n ${ACTION_REPOSITORY:-} ]] && target=$(platform "${RUNNER_OS:-}" "${RUNNER_ARCH:-}") &&
    install_release "${GITHUB_SERVER_URL:?}/$ACTION_REPOSITORY" "$1" "$target" "$home"
}

# A checked-out action has no .git, so its files are what names a build.
source_digest() {
  cd "${GITHUB_ACTION_PATH:?}" || exit
  find go.mod go.sum cmd internal policies -type f -print0 | LC_ALL=C sort -z | xargs -0 git hash-object --no-filters | sha256
}

mkdir -p "$home"
output cache "$home/cache"
# Runs with other inputs, such as shards, each get their own cache entry and comment.
output scope "$(printf '%s\0' "${GITHUB_JOB:-}" "${INPUT_WORKING_DIRECTORY:-}" "${INPUT_PATH:-}" "${INPUT_SHARD:-}" "${INPUT_ARGS:-}" | sha256 | cut -c1-12)"

version=${INPUT_VERSION:-}
if [[ -n ${INPUT_BINARY:-} ]]; then
  binary=$(command -v -- "$INPUT_BINARY") || fail "there is no program $INPUT_BINARY"
  output binary "$(cd "$(dirname "$binary")" && pwd)/$(basename "$binary")"
  exit
fi
output binary "$home/$program"
if [[ -n $version && $version != source ]]; then
  get "v${version#v}" || fail "there is no release $version for ${RUNNER_OS:-} ${RUNNER_ARCH:-}"
elif [[ $version == source ]] || ! get "${ACTION_REF:-}"; then
  digest=$(source_digest)
  output source "$digest"
  # A Go that knows GOTOOLCHAIN can fetch the one that the build needs.
  output has-go "$([[ -n $(GOTOOLCHAIN=local go env GOTOOLCHAIN 2>/dev/null) ]] && echo true)"
  output toolchain "${GOTOOLCHAIN:-}"
fi
