#!/usr/bin/env bash
# Installs the clients that tests/clients runs into target/tools. Does nothing if they are up to date.
set -euo pipefail
cd "$(dirname "$0")/.."

pins=tests/clients
tools=target/tools
mkdir -p "$tools"

# Each copy of a list of versions is made last, so that an interrupted run is repeated.
if ! cmp -s "$pins/requirements.txt" "$tools/requirements.installed" || [ ! -x "$tools/venv/bin/python" ]; then
  echo "Installing zeep and schemathesis" >&2
  rm -f "$tools/requirements.installed"
  python3 -m venv --clear "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$pins/requirements.txt"
  cp "$pins/requirements.txt" "$tools/requirements.installed"
fi

# node-soap is held at the last version that runs on Node 18, which Debian 12 has.
if ! cmp -s "$pins/package-lock.json" "$tools/node_modules/.installed"; then
  echo "Installing node-soap" >&2
  cp "$pins/package.json" "$pins/package-lock.json" "$tools/"
  npm ci --prefix "$tools" --engine-strict --ignore-scripts --no-audit --no-fund --loglevel error >&2
  cp "$pins/package-lock.json" "$tools/node_modules/.installed"
fi
