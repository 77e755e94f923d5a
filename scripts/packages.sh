# shellcheck shell=bash
# Installs what is missing. Sourced by the scripts that build, test, lint and package.

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need_packages DEBIAN_PACKAGE...
need_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "This is not Debian or Ubuntu. If something is missing, install the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat '${Status}' "$package" 2> /dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  if [ "${#missing[@]}" -gt 0 ]; then
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  fi
}

# need_program PROGRAM DEBIAN_PACKAGE...: for programs that are often installed some other way.
need_program() {
  command -v "$1" > /dev/null || need_packages "${@:2}"
}

need_build_tools() {
  need_packages gcc libc6-dev make pkg-config libxslt1-dev
  PATH=$PATH:$HOME/.cargo/bin
  if ! command -v cargo > /dev/null; then
    need_packages curl ca-certificates
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
  fi
}

need_test_packages() {
  need_packages ca-certificates curl jq xsltproc strace util-linux mount procps tzdata postgresql \
    libsaxonhe-java groovy php-cli php-soap php-xml chromium chromium-driver python3-venv
  need_program javac default-jdk-headless
  need_program npm nodejs npm
}
