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

# has_rust VERSION: whether the cargo on the PATH is that version or a later one.
has_rust() {
  local found
  found=$(cargo --version 2> /dev/null | cut -d ' ' -f 2) || return
  printf '%s\n' "$1" "$found" | sort --version-sort --check=quiet
}

# A distribution's Rust is usually too old, so rustup's goes in front of it. The user's default stays as it is.
need_rust() {
  local version
  version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
  has_rust "$version" || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  if has_rust "$version"; then
    return
  elif command -v rustup > /dev/null; then
    export RUSTUP_TOOLCHAIN=$version
    has_rust "$version" || rustup toolchain install --no-self-update "$version" >&2
  else
    need_packages curl ca-certificates
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
  fi
}

need_build_tools() {
  need_packages gcc libc6-dev make pkg-config libxslt1-dev
  need_rust
}

need_test_packages() {
  need_packages ca-certificates curl jq xsltproc strace util-linux mount procps tzdata postgresql \
    libsaxonhe-java groovy php-cli php-soap php-xml chromium chromium-driver python3-venv
  need_program javac default-jdk-headless
  need_program npm nodejs npm
}
