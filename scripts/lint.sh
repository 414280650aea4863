#!/usr/bin/env bash
# Checks all C++ and Python code. Arguments pick among the checks: format, layers, python and tidy.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { find apps examples libcirclet libcore libkernels python scripts -type f "$@" -print0; }

check_format() {
  sources \( -name '*.cpp' -o -name '*.h' \) | xargs -0 clang-format-19 --dry-run --Werror
}

check_layers() { scripts/check_layers.py; }

check_python() {
  local venv=build/venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r scripts/lint-requirements.txt
  "$venv/bin/ruff" check .
  "$venv/bin/ruff" format --check .
  sources -name '*.py' -not -path '*/tests/*' | xargs -0 "$venv/bin/mypy"
}

check_tidy() {
  cmake --preset release -B build/lint --log-level WARNING -DCIRCLET_FUZZ=ON
  cmake --build build/lint --target generated-headers
  # Clang finds a deprecated call inside GCC 12's own std::stable_sort. Catch2's main is not ours.
  run-clang-tidy-19 -p build/lint -j "$(nproc)" -quiet -config-file .clang-tidy \
    -extra-arg=-Wno-deprecated-declarations '^(?!.*/catch/main)' 2>&1 |
    sed -E '/^([0-9]+ warnings? generated\.)?$/d'
}

(($#)) || set -- format layers python tidy
scripts/install-deps.sh --lint
for check in "$@"; do
  case $check in
    format | layers | python | tidy) "check_$check" ;;
    *) echo "usage: $0 [format] [layers] [python] [tidy]" >&2; exit 2 ;;
  esac
done
