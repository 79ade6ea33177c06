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

# sha256 prints the digest of standard input.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}

size() {
  echo $(($(wc -c <"$1")))
}
