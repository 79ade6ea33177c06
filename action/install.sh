#!/usr/bin/env bash
# Gets a released gitlint and checks its checksum. Where the action's revision has no release, the
# output "source" asks the next steps to build one.

# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

home=${RUNNER_TEMP:?}/gitlint-flux
program=gitlint
[[ ${RUNNER_OS:-} != Windows ]] || program=gitlint.exe

platform() {
  local os arch
  case ${RUNNER_OS:-} in Linux) os=linux ;; macOS) os=darwin ;; Windows) os=windows ;; *) return 1 ;; esac
  case ${RUNNER_ARCH:-} in X64) arch=amd64 ;; ARM64) arch=arm64 ;; *) return 1 ;; esac
  echo "${os}_$arch"
}

# download TAG FILE returns 1 where there is no such file. Any other trouble ends the script.
download() {
  local url=${GITHUB_SERVER_URL:?}/$ACTION_REPOSITORY/releases/download/$1/$2 status
  status=$(curl --silent --show-error --location --retry 3 --connect-timeout 30 --max-time 600 \
    --output "$home/$2" --write-out '%{http_code}' "$url") || fail "could not download $url"
  [[ $status != 404 ]] || return 1
  [[ $status == 200 ]] || fail "could not download $url: HTTP $status"
}

# install_release TAG returns 1 where the tag has no binary for this runner.
install_release() {
  local tag=$1 target archive sums wanted
  [[ $tag =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ && -n ${ACTION_REPOSITORY:-} ]] || return 1
  target=$(platform) || return 1
  archive=gitlint_${tag#v}_$target.tar.gz
  sums=gitlint_${tag#v}_checksums.txt
  download "$tag" "$archive" || return 1
  download "$tag" "$sums" || fail "the release $tag has no checksums"
  wanted=$(awk -v name="$archive" '$2 == name { print $1 }' "$home/$sums")
  [[ $wanted == "$(sha256 <"$home/$archive")" ]] || fail "$archive does not match its checksum"
  (cd "$home" && tar -xzf "$archive" "$program") || fail "could not unpack $archive"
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
  install_release "v${version#v}" || fail "there is no release $version for ${RUNNER_OS:-} ${RUNNER_ARCH:-}"
elif [[ $version == source ]] || ! install_release "${ACTION_REF:-}"; then
  digest=$(source_digest)
  output source "$digest"
fi
