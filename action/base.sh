#!/usr/bin/env bash
# Picks the revision to judge the change against, and fetches the commits since the merge base,
# whose trailers count. If that fails the base is handed on all the same: gitlint then exits 2 and names the fetch.
# It also fetches what else gitlint reads and actions/checkout left out.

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

# has_change is false while a shallow clone cuts off a commit since the base.
has_change() {
  has_merge_base "$1" && [[ $(git rev-parse --is-shallow-repository) != true || -z $(git rev-list --max-parents=0 "$1..HEAD" --) ]]
}

fetch() {
  GIT_TERMINAL_PROMPT=0 git -c fetch.negotiationAlgorithm="${negotiation:-default}" fetch --quiet --no-tags --no-recurse-submodules "$@" 2>/dev/null
}

reach() {
  local base=$1 wanted=() more
  case $base in
    origin/*[~^]*) ;;
    origin/*) wanted=("+refs/heads/${base#origin/}:refs/remotes/$base") ;;
    *) [[ ! $base =~ ^[0-9a-f]{40,64}$ ]] || wanted=("$base") ;;
  esac
  wanted+=("$(git rev-parse HEAD)")
  for more in --deepen=1 --deepen=10 --deepen=100 --unshallow; do
    ! has_change "$base" || return 0
    if [[ $(git rev-parse --is-shallow-repository) != true ]]; then
      fetch origin "${wanted[0]}" || return
      break
    fi
    fetch "$more" origin "${wanted[@]}" || break
  done
  has_merge_base "$base"
}

# fetch_pinned fetches the tags, branches and commits of this repository that a GitRepository may
# pick in one of $revisions, and adds them there. The job has no key for that source's own URL.
fetch_pinned() {
  local files=() file words commit ref absent=() present=() depth=()
  while IFS= read -r -d '' file; do files+=("$file"); done < <(git grep -l -z GitRepository "${revisions[@]}" -- ':/*.yaml' ':/*.yml' ':(top,exclude)*gotk-components.yaml')
  ((${#files[@]} > 0)) || return 0
  words=$(git show "${files[@]}" | tr -cs 'A-Za-z0-9._/+-' '\n' | sort -u)
  [[ $(git rev-parse --is-shallow-repository) != true ]] || depth=(--depth=1)
  while read -r commit ref; do
    revisions+=("$commit")
    git show-ref --quiet --verify "${ref#*:}" && continue
    # A depth would cut off the history behind a commit that is here already.
    if is_here "$commit"; then present+=("$ref"); else absent+=("$ref"); fi
  done < <(GIT_TERMINAL_PROMPT=0 git ls-remote --heads --tags origin 2>/dev/null | awk '
    NR == FNR { named[$0] = 1; next }
    { ref = $2; sub(/\^\{\}$/, "", ref); name = ref; sub(/^refs\/[a-z]+\//, "", name); here = ref; sub(/^refs\/heads/, "refs/remotes/origin", here) }
    (name in named) || (ref in named) || ("semver" in named) && ref ~ /^refs\/tags\/v?[0-9]+\./ { commits[ref ":" here] = $1 }
    END { for (ref in commits) print commits[ref], ref }' <(echo "$words") -)
  ((${#present[@]} == 0)) || fetch origin "${present[@]}" || return
  ((${#absent[@]} == 0)) || fetch ${depth[@]+"${depth[@]}"} origin "${absent[@]}" || return
  # A commit that origin refuses is another repository's.
  while read -r commit; do
    if is_here "$commit" || fetch ${depth[@]+"${depth[@]}"} origin "$commit" </dev/null; then revisions+=("$commit"); fi
  done < <(grep -E -x '[0-9a-f]{40}' <<<"$words")
}

# is_here COMMIT does not let a partial clone fetch it.
is_here() {
  GIT_ALLOW_PROTOCOL=none git cat-file -e "$1" 2>/dev/null
}

# fill REVISION… gets the files that a partial clone left out. gitlint itself never fetches into a clone.
fill() {
  local missing
  [[ $(git config remote.origin.promisor) == true ]] || return 0
  missing=$(git rev-list --objects --no-walk --missing=print "$@" | sed -n 's/^?//p')
  [[ -z $missing ]] || negotiation=noop fetch --no-write-fetch-head --filter=blob:none --stdin origin <<<"$missing" || return
  # Where whole folders were left out, their files show only now.
  [[ -z $missing || ${again:-} ]] || again=1 fill "$@"
}

enter_checkout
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
revisions=(HEAD)
if [[ -n $base ]] && fork=$(git merge-base HEAD "$base" 2>/dev/null); then revisions+=("$fork"); fi
if is_here HEAD && ! { fill "${revisions[@]}" && fetch_pinned && fill "${revisions[@]}"; }; then
  annotate warning "could not fetch all that gitlint reads; check the repository out with fetch-depth: 0, and without filter and sparse-checkout"
fi
output base "$base"
