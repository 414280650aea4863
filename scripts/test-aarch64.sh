#!/usr/bin/env bash
# Cross-compiles the kernels' tests for aarch64 and runs them under qemu-user. Arguments go to the test program.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$PWD/build/aarch64
root=$build/root

# Arm's libraries are unpacked here and not installed, so that the system needs no second architecture.
unpack_arm_libraries() {
  local state=$build/apt
  mkdir -p "$state/lists/partial"
  touch "$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$state"
             -o Dir::State::status="$state/status" -o Dir::Cache="$state")
  "${apt[@]}" update
  (cd "$state" && "${apt[@]}" download libhwy-dev libhwy1 libopenblas0-pthread libgfortran5)
  for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$root"; done
}

scripts/install-deps.sh --aarch64
[[ -d $root ]] || unpack_arm_libraries
libraries=$root/usr/lib/aarch64-linux-gnu
cmake --preset release -B "$build" --log-level WARNING --toolchain cmake/aarch64-linux-gnu.cmake \
  -DCIRCLET_KERNELS_ONLY=ON -DCIRCLET_WERROR=ON -Dhwy_DIR="$libraries/cmake/hwy"
export QEMU_SET_ENV=LD_LIBRARY_PATH=$libraries:$libraries/openblas-pthread
cmake --build "$build" --parallel "$(nproc)" --target kernel_tests
qemu-aarch64 -L /usr/aarch64-linux-gnu "$build/kernel_tests" "$@"
