"""Compare `circlet plan-memory --runtime tflite-micro` with the least arena in which that interpreter allocates.

Needs the tflite-micro package. Prints a Markdown row a model that it loads, and fails if a figure is too small.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from tflite_micro.python.tflite_micro import runtime

ALIGNMENT = 16


def allocates(model: Path, arena_bytes: int) -> bool:
    """The interpreter may crash in too small an arena, so it gets a process of its own."""
    if os.fork() == 0:
        status = 1
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
            runtime.Interpreter.from_file(str(model), arena_size=arena_bytes)
            status = 0
        finally:
            os._exit(status)
    return os.wait()[1] == 0


def least_arena(model: Path, enough: int) -> int:
    """Goes down in growing steps and then bisects, so a tight figure costs one try."""
    step = ALIGNMENT
    while step < enough and allocates(model, enough - step):
        enough -= step
        step *= 2
    while step > ALIGNMENT:
        step //= 2
        if step < enough and allocates(model, enough - step):
            enough -= step
    return enough


def foretold(circlet: str, model: Path, pointer_bytes: int) -> int:
    flags = ["--mode", "inference", "--runtime", "tflite-micro", "--pointer-bytes", str(pointer_bytes), "--json"]
    done = subprocess.run([circlet, "plan-memory", str(model), *flags], capture_output=True, check=True)
    return int(json.loads(done.stdout)["runtime_bytes"])


def compare(circlet: str, model: Path) -> bool:
    need = foretold(circlet, model, 8)
    if allocates(model, need):
        print(f"| `{model.stem}` | {least_arena(model, need):,} | {need:,} | {foretold(circlet, model, 4):,} |")
    elif allocates(model, 4 * need + (1 << 20)):
        print(f"{model}: {need:,} bytes are too few", file=sys.stderr)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--circlet", default="build/release/circlet")
    arguments = parser.parse_args()
    enough = [compare(arguments.circlet, model) for model in arguments.models]
    return 0 if all(enough) else 1


if __name__ == "__main__":
    sys.exit(main())
