#!/usr/bin/env bash
# Installs the wheel of dist/ in a clean environment, build/wheel-venv, and runs the module's tests there.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$PWD/build/wheel-venv
python3 -m venv --clear "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: dist/circlet-*.whl pillow pytest

# This machine has the Debian packages, so a library that the wheel lacks would go unnoticed.
outside=$(ldd "$venv"/lib/python*/site-packages/_circlet/{circlet,lib*} | grep -F '=>' | grep -vF "$venv" |
  grep -vE '^\s(libc|libm|libmvec|libgcc_s|libstdc\+\+|libz)\.so' || true)
[[ -z $outside ]] || { printf 'check-wheel: the wheel lacks\n%s\n' "$outside" >&2; exit 1; }

"$venv/bin/pytest" --quiet -p no:cacheprovider python/tests
