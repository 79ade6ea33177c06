# shellcheck shell=bash
# Downloads a release, for the action and for the pre-commit hook. The caller defines `fail`.

# sha256 prints the digest of standard input.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}

is_release_tag() {
  [[ $1 =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]
}

# platform SYSTEM MACHINE takes the words of GitHub's runner, or those of uname.
platform() {
  local os arch
  case $1 in Linux) os=linux ;; macOS | Darwin) os=darwin ;; Windows | MINGW* | MSYS* | CYGWIN*) os=windows ;; *) return 1 ;; esac
  case $2 in X64 | x86_64 | amd64) arch=amd64 ;; ARM64 | arm64 | aarch64) arch=arm64 ;; *) return 1 ;; esac
  echo "${os}_$arch"
}

# program_name PLATFORM
program_name() {
  if [[ $1 == windows_* ]]; then echo gitlint.exe; else echo gitlint; fi
}

# download URL FOLDER returns 1 where there is no such file. Any other trouble ends the script.
download() {
  local status
  status=$(curl --silent --show-error --location --retry 3 --connect-timeout 30 --max-time 600 \
    --output "$2/${1##*/}" --write-out '%{http_code}' "$1") || fail "could not download $1"
  [[ $status != 404 ]] || return 1
  [[ $status == 200 ]] || fail "could not download $1: HTTP $status"
}

# install_release REPOSITORY_URL TAG PLATFORM FOLDER returns 1 where the tag has no binary for the platform.
install_release() {
  local from=$1/releases/download/$2 archive=gitlint_${2#v}_$3.tar.gz sums=gitlint_${2#v}_checksums.txt wanted
  is_release_tag "$2" || return 1
  download "$from/$archive" "$4" || return 1
  download "$from/$sums" "$4" || fail "the release $2 has no checksums"
  wanted=$(awk -v name="$archive" '$2 == name { print $1 }' "$4/$sums")
  [[ $wanted == "$(sha256 <"$4/$archive")" ]] || fail "$archive does not match its checksum"
  (cd "$4" && tar -xzf "$archive" "$(program_name "$3")") || fail "could not unpack $archive"
}
