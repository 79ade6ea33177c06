#!/usr/bin/env bash
# Annotates the pull request, writes the step's summary, and exits as gitlint did.

# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# GitHub refuses a summary above 1 MiB.
summary_bytes=1000000
reports=$(mktemp -d "${RUNNER_TEMP:?}/gitlint-reports.XXXXXX")
enter_checkout

paths=()
while IFS=$' \t\r' read -r path; do
  [[ -z $path ]] || paths+=("$path")
done <<<"${INPUT_PATH:-}"
((${#paths[@]} > 0)) || paths=(.)

# The flags that lint and diff share.
flags=(--color never)
[[ -z ${CACHE:-} ]] || flags+=(--cache-dir "$CACHE")
[[ -z ${BASE:-} ]] || flags+=("--base=$BASE")
[[ -z ${INPUT_FLEET:-} ]] || flags+=("--fleet=$INPUT_FLEET")
[[ -z ${INPUT_SHARD:-} ]] || flags+=("--shard=$INPUT_SHARD")
lint_flags=(--format github "--fail-on=${INPUT_FAIL_ON:-error}" --markdown-limit "$summary_bytes"
  --output "json=$reports/report.json" --output "markdown=$reports/report.md")
[[ -z ${INPUT_SARIF:-} ]] || lint_flags+=(--output "sarif=$INPUT_SARIF")
[[ ${INPUT_CHECK_IMAGES:-} != true ]] || lint_flags+=(--check-images)

# A squash puts the trailers of a pull request's commits in the middle of one message, where Git reads none.
squashed_trailers() {
  local commit
  [[ -n ${BASE:-} ]] || return 0
  for commit in $(git rev-list --no-merges --regexp-ignore-case --grep=Gitlint-Accept: "$BASE..HEAD" -- 2>/dev/null); do
    git cat-file commit "$commit" | tr -d '\r' | sed '1,/^$/d' | awk '
      NR == 1 { squashed = /\(#[0-9]+\)$/ || /^Squashed commit of/ }
      squashed && tolower($1) == "gitlint-accept:" && $2 ~ /^[a-z-]+(=|$)/ && NF <= 3 { print $2, $3 }'
  done
}

while IFS=$' \t\r' read -r accepted; do
  [[ -z $accepted ]] || lint_flags+=("--accept=$accepted")
done < <(printf '%s\n' "${INPUT_ACCEPT:-}" && squashed_trailers)

# An extra flag goes to diff too, unless only lint knows it.
read -r -d '' -a extra <<<"${INPUT_ARGS:-}" || true
for_lint=false
for word in ${extra[@]+"${extra[@]}"}; do
  case ${word%%=*} in
    --accept | --baseline | --check-images | --write-baseline | --fail-on | --fix | --markdown-limit | --output | -o | --format | -f) for_lint=true ;;
    -*) for_lint=false ;;
  esac
  if $for_lint; then lint_flags+=("$word"); else flags+=("$word"); fi
done

status=0
"${BINARY:?}" lint "${lint_flags[@]}" "${flags[@]}" -- "${paths[@]}" 2>"$reports/stderr" || status=$?
cat "$reports/stderr" >&2

if ((status <= 1)) && [[ -s $reports/report.json ]]; then
  output json "$reports/report.json"
  case ${INPUT_SARIF:-} in
    '') ;;
    /* | ?:*) output sarif "$INPUT_SARIF" ;;
    *) output sarif "$PWD/$INPUT_SARIF" ;;
  esac
else
  status=2
  annotate error "$(head -c 3000 "$reports/stderr")"
  { printf '### gitlint could not check this change\n\n' && head -c 20000 "$reports/stderr" | sed 's/^/    /'; } >"$reports/report.md"
fi
output exit-code "$status"
output markdown "$reports/report.md"
cp "$reports/report.md" "$reports/summary.md"

if ((status <= 1)) && [[ -n ${BASE:-} && ${INPUT_DIFF:-true} == true ]]; then
  diff_status=0
  # The difference gets the room that the findings leave in the comment.
  room=$((comment_bytes - $(size "$reports/report.md")))
  "$BINARY" diff --format markdown --markdown-limit "$((room > 5000 ? room : 60000))" "${flags[@]}" -- "${paths[@]}" >"$reports/diff.md" 2>"$reports/stderr" || diff_status=$?
  if ((diff_status > 1)); then
    annotate warning "no rendered difference: $(head -c 3000 "$reports/stderr")"
  elif (($(size "$reports/summary.md") + $(size "$reports/diff.md") < summary_bytes)); then
    { echo && cat "$reports/diff.md"; } >>"$reports/summary.md"
    output diff "$reports/diff.md"
  else
    printf '\nThe rendered difference is too large to show here.\n' >>"$reports/summary.md"
  fi
fi
cat "$reports/summary.md" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
exit "$status"
