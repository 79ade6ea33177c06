#!/usr/bin/env bash
# Keeps one comment on the pull request up to date. It never fails the check: a fork's token may
# not write, and the annotations and the summary say the same.

# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

max_pages=50
marker="<!-- gitlint-flux ${SCOPE:-} -->"
work=$(mktemp -d "${RUNNER_TEMP:?}/gitlint-comment.XXXXXX")

# api METHOD PATH [CURL ARGUMENTS…] leaves the answer in $work/answer and its status in $status.
api() {
  # The token goes through standard input, where other processes cannot read it.
  status=$(curl --silent --max-time 60 --request "$1" --header @- --header 'Accept: application/vnd.github+json' \
    --output "$work/answer" --write-out '%{http_code}' "${@:3}" "${GITHUB_API_URL:?}$2" <<<"Authorization: Bearer ${TOKEN:-}") || return
  [[ $status == 2?? ]]
}

give_up() {
  case $status in
    403 | 404) annotate notice "no comment was written, as the token may not write one. That is so for a fork's pull request, and without the permission pull-requests: write." ;;
    *) annotate warning "no comment was written: HTTP $status" ;;
  esac
  exit 0
}

# Each finding starts with "- " at the start of a line, and the report is cut only there.
cut_report() {
  LC_ALL=C awk -v limit="$comment_bytes" '
    function flush() { if (!full && used + length(item) <= limit) { printf "%s", item; used += length(item) } else full = 1; item = "" }
    /^- / { flush() }
    { item = item $0 "\n" }
    END { flush() }' "$REPORT"
}

body() {
  local summary="[the run's summary](${GITHUB_SERVER_URL:-}/${GITHUB_REPOSITORY}/actions/runs/${GITHUB_RUN_ID:-})"
  echo "$marker"
  cut_report
  echo
  if (($(size "$REPORT") > comment_bytes)); then
    echo "More findings are in $summary."
  elif [[ -z ${DIFF:-} ]]; then
    return
  elif (($(size "$REPORT") + $(size "$DIFF") <= comment_bytes)); then
    cat "$DIFF"
  else
    echo "The rendered difference is in $summary."
  fi
}

# Anyone can paste the marker, so the author must be this token's user. The token of a workflow or
# an app cannot ask who it is, and writes as a bot.
find_comment() {
  local login='' page
  if api GET /user; then login=$(jq -r .login "$work/answer" | tr -d '\r'); fi
  for ((page = 1; page <= max_pages; page++)); do
    api GET "$issues/$number/comments?per_page=100&page=$page" || give_up
    comment=$(jq -r --arg marker "$marker" --arg login "$login" '
      map(select((.body // "" | startswith($marker)) and (if $login == "" then .user.type == "Bot" else .user.login == $login end)))
      | .[0].id // empty' "$work/answer" | tr -d '\r')
    [[ -z $comment && $(jq 'length == 100' "$work/answer") == true* ]] || return 0
  done
}

number=$(event .pull_request.number)
[[ -n $number ]] || exit 0
issues=/repos/${GITHUB_REPOSITORY:?}/issues
body | jq --raw-input --slurp '{body: .}' >"$work/body.json"
find_comment
if [[ -n $comment ]]; then
  request=(PATCH "$issues/comments/$comment")
else
  request=(POST "$issues/$number/comments")
fi
api "${request[@]}" --header 'Content-Type: application/json' --data-binary "@$work/body.json" || give_up
