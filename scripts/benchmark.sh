#!/usr/bin/env bash
# Builds circlet and measures it beside its peers: benchmark.sh [OPTIONS] MODEL.tflite... (--help lists the options).
# The peers are installed under build/, unless TORCH_PYTHON and TF_PYTHON name interpreters that have them.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")

make_venv() {
  local venv=$root/build/$1
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check ai-edge-litert==2.4.1 "$2"
}

(
  cd "$root"
  scripts/install-deps.sh --lint # for python3-venv and GNU time
  cmake --preset release --log-level WARNING
  cmake --build --preset release --parallel "$(nproc)" --target circlet
  [[ ${TORCH_PYTHON:-} ]] || make_venv venv-torch torch==2.16.0
  [[ ${TF_PYTHON:-} ]] || make_venv venv-tf tensorflow-cpu==2.19.0
) >&2

export TORCH_PYTHON=${TORCH_PYTHON:-$root/build/venv-torch/bin/python}
export TF_PYTHON=${TF_PYTHON:-$root/build/venv-tf/bin/python}
exec "$TORCH_PYTHON" "$root/scripts/benchmark/main.py" --circlet "$root/build/release/circlet" "$@"
