#!/usr/bin/env bash
# Builds circlet and fine-tunes a small CNN on Fashion-MNIST.
set -euo pipefail
cd "$(dirname "$0")/.."

heading() { printf '\n== %s\n' "$1"; }

heading "Building circlet"
scripts/install-deps.sh
cmake --preset release --log-level WARNING
cmake --build --preset release --parallel "$(nproc)" --target circlet

circlet=build/release/circlet
model=testdata/fashion.tflite
tuned=build/fashion-tuned.tflite
data=/usr/share/datasets/fashion-mnist
training_set=(--input "$data/train-images-idx3-ubyte.gz" --target "$data/train-labels-idx1-ubyte.gz" --rescale 1/255)
test_set=(--input "$data/t10k-images-idx3-ubyte.gz" --target "$data/t10k-labels-idx1-ubyte.gz" --rescale 1/255)

heading "The memory plan"
"$circlet" plan-memory "$model" "${training_set[@]}"

heading "Test accuracy before fine-tuning"
"$circlet" eval "$model" "${test_set[@]}"

heading "Fine-tuning on 60,000 images"
"$circlet" train "$model" "${training_set[@]}" --epochs 4 -o "$tuned"

heading "Test accuracy of $tuned"
"$circlet" eval "$tuned" "${test_set[@]}"
