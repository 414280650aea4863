#!/usr/bin/env bash
# Usage: fuzz.sh SECONDS [FOLDER...]. Fuzzes under ASan and UBSan, starting from testdata/ and the folders' models.
# The corpus and any findings stay under build/fuzz/.
set -euo pipefail
seconds=${1:?usage: $0 SECONDS [FOLDER...]}
root=$(realpath "$(dirname "$0")/..")
shift

mkdir -p "$root/build/fuzz/corpus"
find "$root/testdata" "$@" \( -name '*.tflite' -o -name '*.circle' \) -size -32k -print0 |
  while IFS= read -rd '' model; do cp "$model" "$root/build/fuzz/corpus/$(sha1sum <"$model" | cut -c1-40)"; done

cd "$root"
scripts/install-deps.sh --lint
cmake --preset sanitize --log-level WARNING
cmake --build --preset sanitize --target fuzz_model
build/sanitize/fuzz_model build/fuzz/corpus -artifact_prefix=build/fuzz/ -max_total_time="$seconds" -max_len=33000 \
  -timeout=60 -rss_limit_mb=4096 -print_final_stats=1
