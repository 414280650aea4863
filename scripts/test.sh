#!/usr/bin/env bash
# Builds everything and runs the tests. Arguments go to CMake, such as -DCIRCLET_WERROR=ON.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh
cmake --preset release --log-level WARNING "$@"
cmake --build --preset release --parallel "$(nproc)"
ctest --preset release --parallel "$(nproc)" --no-tests=error
