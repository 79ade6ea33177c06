# shellcheck shell=bash
# What the action's scripts share. Inputs come through the environment, and are never evaluated.

set -euo pipefail

# GitHub refuses a comment above 65,536.
export comment_bytes=64000

output() {
  [[ $2 != *[$'\r\n']* ]] || fail "the $1 must be one line"
  printf '%s=%s\n' "$1" "$2" >>"${GITHUB_OUTPUT:-/dev/null}"
}

# annotate LEVEL MESSAGE
annotate() {
  local message=${2//%/%25}
  message=${message//$'\r'/%0D}
  printf '::%s title=gitlint::%s\n' "$1" "${message//$'\n'/%0A}"
}

fail() {
  annotate error "$1" >&2
  exit 2
}

# event FILTER prints a field of the event's payload, or nothing.
event() {
  [[ -f ${GITHUB_EVENT_PATH:-} ]] || return 0
  jq -r "$1 // empty" "$GITHUB_EVENT_PATH" | tr -d '\r'
}

# enter_checkout also has git trust a checkout that another user owns, as in a container job.
# actions/checkout does that only for its own step.
enter_checkout() {
  cd -- "${INPUT_WORKING_DIRECTORY:-.}" || fail "there is no folder $INPUT_WORKING_DIRECTORY"
  local top=$PWD config own
  while [[ ! -e $top/.git && $top != "$(dirname "$top")" ]]; do top=$(dirname "$top"); done
  if [[ ! -e $top/.git ]] || git rev-parse --git-dir >/dev/null 2>&1; then return; fi
  # Before 2.38, git takes safe.directory from no variable, only from a file.
  config=$(mktemp "${RUNNER_TEMP:?}/gitlint-gitconfig.XXXXXX")
  for own in "${XDG_CONFIG_HOME:-${HOME:-}/.config}/git/config" "${GIT_CONFIG_GLOBAL:-${HOME:-}/.gitconfig}"; do
    git config --file "$config" --add include.path "$own"
  done
  git config --file "$config" --add safe.directory "$(cd "$top" && pwd -P)"
  export GIT_CONFIG_GLOBAL=$config
}

size() {
  echo $(($(wc -c <"$1")))
}
