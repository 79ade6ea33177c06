#!/usr/bin/env bash
# Picks the revision to judge the change against, and fetches as much history as the merge base
# needs. If that fails the base is handed on all the same: gitlint then exits 2 and names the fetch.

# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# A shallow clone hides a commit's parents from rev-parse, but not from cat-file.
parent() {
  git cat-file commit HEAD | sed '/^$/,$d' | awk -v n="$1" '$1 == "parent" && ++seen == n { print $2 }'
}

pull_request_base() {
  local head
  head=$(event .pull_request.head.sha)
  # The test merge's first parent is what it was merged into; the payload's base may be older.
  if [[ -n $head && $(parent 2) == "$head" ]]; then
    parent 1
  elif [[ -n $(event .pull_request.base.sha) ]]; then
    event .pull_request.base.sha
  elif [[ -n ${GITHUB_BASE_REF:-} ]]; then
    echo "origin/$GITHUB_BASE_REF"
  fi
}

# Another branch is judged as a whole, or its second push would hide the faults of its first.
push_base() {
  local default before
  default=$(event .repository.default_branch)
  before=$(event .before)
  if [[ -z $default || ${GITHUB_REF:-} != refs/heads/* ]]; then
    return
  elif [[ $GITHUB_REF != "refs/heads/$default" ]]; then
    echo "origin/$default"
  elif [[ $before =~ [^0] && $(event .forced) != true ]]; then
    echo "$before"
  fi
}

has_merge_base() {
  git merge-base HEAD "$1" >/dev/null 2>&1
}

fetch() {
  GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules "$@" 2>/dev/null
}

reach() {
  local base=$1 wanted=() more
  case $base in
    origin/*[~^]*) ;;
    origin/*) wanted=("+refs/heads/${base#origin/}:refs/remotes/$base") ;;
    *) [[ ! $base =~ ^[0-9a-f]{40,64}$ ]] || wanted=("$base") ;;
  esac
  wanted+=("$(git rev-parse HEAD)")
  for more in --deepen=1 --deepen=100 --unshallow; do
    ! has_merge_base "$base" || return 0
    if [[ $(git rev-parse --is-shallow-repository) != true ]]; then
      fetch origin "${wanted[0]}" || return
      break
    fi
    fetch "$more" origin "${wanted[@]}" || return
  done
  has_merge_base "$base"
}

cd -- "${INPUT_WORKING_DIRECTORY:-.}" || fail "there is no folder $INPUT_WORKING_DIRECTORY"
base=${INPUT_BASE-auto}
case $base in
  none) base='' ;;
  -*) fail "the base $base is not a revision" ;;
  auto)
    case ${GITHUB_EVENT_NAME:-} in
      pull_request) base=$(pull_request_base) ;;
      merge_group) base=$(event .merge_group.base_sha) ;;
      push) base=$(push_base) ;;
      *) base='' ;;
    esac
    ;;
esac
if [[ -n $base ]] && ! reach "$base"; then
  annotate warning "could not fetch the base $base; check the repository out with fetch-depth: 0"
fi
output base "$base"
