#!/usr/bin/env bash
# Exports a small CNN as C, lets it learn on an emulated Cortex-M4F, and puts what it learned back into the model.
# It builds circlet, unless $CIRCLET names the program. Its files go to build/firmware.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
example=$root/examples/firmware

heading() { printf '\n== %s\n' "$1"; }

"$root/scripts/install-deps.sh" --board
if [[ -n ${CIRCLET:-} ]]; then
  circlet=$(command -v "$CIRCLET") || { echo "CIRCLET is '$CIRCLET', which is no program" >&2; exit 2; }
  circlet=$(realpath "$circlet")
else
  heading "Building circlet"
  cd "$root"
  cmake --preset release --log-level WARNING
  cmake --build --preset release --parallel "$(nproc)" --target circlet
  circlet=$root/build/release/circlet
fi

mkdir -p "$root/build/firmware"
cd "$root/build/firmware"
for packed in /usr/share/datasets/fashion-mnist/*-ubyte.gz; do
  gunzip --stdout "$packed" >"$(basename "$packed" .gz)"
done
test_set=(--input t10k-images-idx3-ubyte --target t10k-labels-idx1-ubyte --rescale 1/255)

heading "Quantizing the model"
"$circlet" export "$root/testdata/fashion.tflite" --quantize int8 --io int8 \
  --input train-images-idx3-ubyte --rescale 1/255 -o int8.tflite

heading "Exporting it as C that trains the last layer, and half of the one before"
"$circlet" export int8.tflite --with-training --optimizer sgd --train 5=upper --train 6 --memory-budget 200KiB -o model.c

heading "On the board"
"$example/emulate.sh" "$example/main.c" model.c

heading "Putting the state back into the model"
"$circlet" export int8.tflite --checkpoint state.bin -o tuned.tflite

for model in int8.tflite tuned.tflite; do
  heading "build/firmware/$model on all test pictures"
  "$circlet" eval "$model" "${test_set[@]}" | grep -i accuracy
done
