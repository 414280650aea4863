#!/usr/bin/env bash
# Installs the wheel of dist/ in a clean environment, build/wheel-venv, and runs the module's tests there.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() { printf 'check-wheel: %s\n%s\n' "$1" "$2" >&2; exit 1; }

venv=$PWD/build/wheel-venv
python3 -m venv --clear "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: dist/circlet-*.whl pillow pytest
site=$(echo "$venv"/lib/python*/site-packages)

# This machine has the Debian packages, so a library that the wheel lacks would go unnoticed.
outside=$(ldd "$site"/_circlet/{circlet,lib*} | grep -F '=>' | grep -vF "$venv" |
  grep -vE '^\s(libc|libm|libmvec|libgcc_s|libstdc\+\+|libz)\.so' || true)
[[ -z $outside ]] || fail "the wheel lacks" "$outside"

# A new dependency of one of Debian's libraries would otherwise come along unread.
allowed=$(awk '!/^#/ && (!/[ (]A?GPL/ || /WITH GCC-exception/) { print $1 }' scripts/wheel-libraries.txt)
unknown=$(basename --multiple "$site"/{_circlet,circlet.libs}/lib* | sed -E 's/(-[0-9a-f]{8})?\.so.*//' |
  grep -vxF "$allowed" || true)
[[ -z $unknown ]] || fail "these are under the GPL, or have no row in scripts/wheel-libraries.txt:" "$unknown"

"$venv/bin/pytest" --quiet -p no:cacheprovider python/tests
