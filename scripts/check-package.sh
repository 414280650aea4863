#!/usr/bin/env bash
# Packs the release build, unpacks each package outside the checkout, and uses it there as a new user would.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=$PWD/build/release/packages
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
data=/usr/share/datasets/fashion-mnist
images=$data/t10k-images-idx3-ubyte.gz
labels=$data/t10k-labels-idx1-ubyte.gz
samples=(--input "$images" --target "$labels" --rescale 1/255)

fail() { echo "check-package: $1" >&2; exit 1; }

accuracy() { "$1" eval "$2" "${samples[@]}" --json -q | grep -m1 -oP '"accuracy": *\K[0-9.]+'; }

require_learned() {
  local before after
  before=$(accuracy "$1" fashion.tflite)
  after=$(accuracy "$1" "$2")
  echo "$2: accuracy $before -> $after"
  awk "BEGIN { exit !($after > $before) }" || fail "$2 learned nothing"
}

check_prefix() {
  local name=$1 prefix=$2 zsh_folder=$3 file
  for file in man/man1/circlet-train.1 doc/circlet/copyright doc/circlet/docs/install.md \
              bash-completion/completions/circlet "zsh/$zsh_folder/_circlet"; do
    [[ -s $prefix/share/$file ]] || fail "the $name lacks share/$file"
  done
  "$prefix/bin/circlet" train fashion.tflite "${samples[@]}" --epochs 1 -q -o "$name.tflite" >/dev/null
  require_learned "$prefix/bin/circlet" "$name.tflite"

  cmake -S "$prefix/share/doc/circlet/examples/fine_tune" -B "$name-example" -G Ninja --log-level WARNING \
    -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build "$name-example"
  "$name-example/fine_tune" fashion.tflite "$images" "$labels" "$name-example.tflite" >/dev/null
  require_learned "$prefix/bin/circlet" "$name-example.tflite"

  cmake -S "$prefix/share/doc/circlet/examples/steps" -B "$name-steps" -G Ninja --log-level WARNING \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_FLAGS="-Wall -Wextra -Wpedantic -Werror" >/dev/null
  cmake --build "$name-steps"
  "$name-steps/steps" mlp.tflite | tail -1
}

loaded=$(grep -rhoP 'LoadedLibrary library\{"[^"]+", "\K[^"]+' libcore)
rm -rf "$packages"
cpack --config build/release/CPackConfig.cmake | grep generated
cp testdata/{fashion,mlp}.tflite "$work"
cd "$work"

depends=$(dpkg-deb --field "$packages"/circlet_*.deb Depends)
echo "Depends: $depends"
for package in libopenblas libzip $loaded; do
  [[ $depends == *"$package"* ]] || fail "the .deb does not depend on $package"
done
[[ $depends != *mpi* ]] || fail "the .deb depends on MPI"

for package in "$packages"/*.deb; do dpkg-deb --extract "$package" deb; done
check_prefix deb "$work/deb/usr" vendor-completions

mkdir tarball
tar --extract --file "$packages"/circlet-*.tar.gz --directory tarball --strip-components 1
check_prefix tarball "$work/tarball" site-functions
