#!/usr/bin/env bash
# Installs the Debian packages that are missing. With --lint, also those that lint.sh and CI need, with
# --aarch64 those of test-aarch64.sh, and with --board a compiler and an emulator for a Cortex-M4F.
set -euo pipefail

packages=(
  build-essential cmake ninja-build ccache pkg-config
  libcli11-dev libflatbuffers-dev flatbuffers-compiler libfmt-dev libspdlog-dev libopenblas-dev libhwy-dev
  nlohmann-json3-dev zlib1g-dev libzip-dev libcsv-dev libtomlplusplus-dev libjpeg-dev libpng-dev libexif-dev libstb-dev
  libgif-dev libwebp-dev libtiff-dev libutf8proc-dev libpugixml-dev libopenmpi-dev openmpi-bin catch2
  libkissfft-dev libyaml-cpp-dev libsndfile1-dev libsoxr-dev libpcre2-dev libsentencepiece-dev
  libprotozero-dev dataset-fashion-mnist graphviz python3-venv
)
for option in "$@"; do
  case $option in
    --lint) packages+=(clang-19 libclang-rt-19-dev clang-format-19 clang-tidy-19 time file) ;;
    --aarch64) packages+=(g++-aarch64-linux-gnu qemu-user) ;;
    --board) packages+=(gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm) ;;
    *) echo "usage: $0 [--lint] [--aarch64] [--board]" >&2; exit 2 ;;
  esac
done

if ! command -v apt-get >/dev/null; then
  echo "There is no apt-get, so these Debian packages' equivalents must be installed already: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
