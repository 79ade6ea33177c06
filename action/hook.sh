#!/usr/bin/env bash
# The pre-commit hook gitlint-flux-release. It runs from pre-commit's clone of this repository, and
# keeps there the binary of the release that the clone is at.

set -euo pipefail
clone=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=action/release.sh
source "$clone/action/release.sh"

fail() {
  echo "gitlint: $1" >&2
  exit 2
}

install() (
  # In a hook, these describe the user's repository.
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
  cd "$clone"
  head=$(git rev-parse HEAD)
  # The clone has no tags, and `rev` may be a commit.
  tags=$(git ls-remote --tags origin) || fail "could not list gitlint's releases"
  address=$(git config remote.origin.url | sed -E 's#^(ssh://)?[^/@]+@([^/:]+)(:[0-9]+/|[:/])#https://\2/#; s#(\.git)?/*$##')
  work=$(mktemp -d "$clone/download.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  while read -r commit ref; do
    tag=${ref#refs/tags/}
    if [[ $commit == "$head" ]] && install_release "$address" "${tag%'^{}'}" "$target" "$work" </dev/null; then
      mv "$work/$program" "$clone/$program"
      exit
    fi
  done <<<"$tags"
  fail "this rev has no release for $target; set rev to a release's tag, or use the hook gitlint-flux, which builds from source"
)

target=$(platform "$(uname -s)" "$(uname -m)") || fail "there is no release for $(uname -sm); the hook gitlint-flux builds from source"
program=$(program_name "$target")
[[ -x $clone/$program ]] || install
exec "$clone/$program" pre-commit "$@"
