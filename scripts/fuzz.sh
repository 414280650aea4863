#!/usr/bin/env bash
# Usage: [TARGETS="zip csv"] fuzz.sh SECONDS [FOLDER...]. Fuzzes each target for that long under ASan and UBSan, starting
# from the models, checkpoints and data in testdata/ and the folders. Corpora and findings stay under build/fuzz/.
set -euo pipefail
seconds=${1:?usage: $0 SECONDS [FOLDER...]}
shift
root=$(realpath "$(dirname "$0")/..")
all_targets=(model adapter zip metadata bundle checkpoint array npz csv picture sound tokenizer template jsonl)
read -ra targets <<<"${TARGETS:-${all_targets[*]}}"
programs=$root/build/sanitize
corpus=$root/build/fuzz/corpus
most_bytes=33000

build() {
  cd "$root"
  scripts/install-deps.sh --lint
  cmake --preset sanitize --log-level WARNING -DCIRCLET_FUZZ=ON
  cmake --build --preset sanitize --target split_seeds "${targets[@]/#/fuzz_}"
}

add_seed() {
  local file=$1 target name
  case ${file,,} in
    *.tflite | *.circle) target=model ;;
    *.safetensors) target=adapter ;;
    *.zip) target=zip ;;
    *.ckpt | *.state) target=checkpoint ;;
    *.npy | *.idx | *-ubyte | *.gz) target=array ;;
    *.npz) target=npz ;;
    *.csv | *.tsv) target=csv ;;
    *.jpg | *.jpeg | *.png | *.bmp | *.gif | *.webp | *.tif | *.tiff) target=picture ;;
    *.wav | *.flac | *.ogg | *.mp3) target=sound ;;
    *.jinja) target=template ;;
    *.jsonl) target=jsonl ;;
    */tokenizers/*.json | */tokenizer.json | *.model) target=tokenizer ;;
    *) return ;;
  esac
  name=$(sha1sum <"$file" | cut -c1-40)
  if (($(stat -Lc %s "$file") <= most_bytes)); then cat "$file" >"$corpus/$target/$name"; fi
  if [[ $target == model ]]; then
    "$programs/split_seeds" "$file" "$corpus/zip/$name" "$corpus/metadata/$name" || echo "not split: $file" >&2
  fi
}

(build)
mkdir -p "${all_targets[@]/#/$corpus/}"
find -L "$root/testdata" "$@" -type f -print0 | while IFS= read -rd '' file; do add_seed "$file"; done

status=0
for target in "${targets[@]}"; do
  "$programs/fuzz_$target" "$corpus/$target" -artifact_prefix="$root/build/fuzz/$target-" -max_total_time="$seconds" \
    -max_len=$most_bytes -timeout=60 -rss_limit_mb=4096 -print_final_stats=1 || status=1
done
exit $status
