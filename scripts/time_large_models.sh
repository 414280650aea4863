#!/usr/bin/env bash
# Times inspect and validate, as whole processes, on growing models and on any that are named. Needs 3 GB under build/.
set -euo pipefail
models=()
for model in "$@"; do models+=("$(realpath "$model")"); done
cd "$(dirname "$0")/.."
cmake --preset release --log-level WARNING >&2
cmake --build --preset release --target circlet write_large_model >&2

best_ms() {
  local best=0 start elapsed
  for _ in 1 2 3 4 5; do
    start=${EPOCHREALTIME//[.,]/}
    build/release/circlet "$@" >/dev/null
    elapsed=$((${EPOCHREALTIME//[.,]/} - start))
    ((best && best <= elapsed)) || best=$elapsed
  done
  echo "$((best / 1000)).$((best / 100 % 10))"
}

row() { echo "| $1 | $(best_ms inspect "$2") | $(best_ms validate "$2") |"; }

echo "| Model | inspect, ms | validate, ms |"
for model in "${models[@]}"; do row "$(basename "$model")" "$model"; done
trap 'rm -f build/large.circle' EXIT
for size in "1000 0" "10000 0" "100000 0" "1000 300000000" "1000 3000000000"; do
  read -r operators bytes <<<"$size"
  build/release/write_large_model build/large.circle "$operators" "$bytes"
  row "$operators operators, $((bytes / 1000000)) MB of weights" build/large.circle
done
