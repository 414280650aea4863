"""Run models in TFLite Micro with and without `circlet export --offline-plan`, and compare outputs and arenas.

Needs the tflite-micro package. Prints a Markdown row a model, and fails if a plan changes an output.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro import runtime

ARENA_BYTES = 64 << 20
RUNS = 3  # so that state is carried over


def interpret(model: Path) -> None:
    """Print the arena's sections, and a digest of the outputs for seeded inputs."""
    interpreter = runtime.Interpreter.from_file(str(model), arena_size=ARENA_BYTES)
    random = np.random.default_rng(0)
    digest = hashlib.sha256()
    for _ in range(RUNS):
        with suppress(IndexError):  # the only way to learn how many there are
            for index in count():
                details = interpreter.get_input_details(index)
                scale = 127 if np.dtype(details["dtype"]).itemsize == 1 else 1
                interpreter.set_input((scale * random.random(details["shape"])).astype(details["dtype"]), index)
        interpreter.invoke()
        with suppress(IndexError):
            for index in count():
                digest.update(interpreter.get_output(index).tobytes())
    interpreter.print_allocations()
    print("outputs", digest.hexdigest())


def measure(model: Path) -> dict[str, str]:
    """Empty if the interpreter fails. It may crash, so it gets a process of its own."""
    done = subprocess.run([sys.executable, __file__, "--interpret", model], capture_output=True, text=True, check=False)
    found = re.findall(r"(allocation head|allocation total|outputs) (\w+)", done.stdout + done.stderr)
    return dict(found) if done.returncode == 0 else {}


def compare(circlet: str, model: Path, planned: Path) -> bool:
    before = measure(model)
    if not before:
        print(f"{model}: TFLite Micro cannot run it", file=sys.stderr)
        return True
    report = json.loads(subprocess.check_output([circlet, "export", model, "--offline-plan", "-o", planned, "--json"]))
    after = measure(planned)
    same = after.get("outputs") == before["outputs"]
    sizes = [run.get(f"allocation {part}", 0) for part in ("head", "total") for run in (before, after)]
    cells = [f"{int(size):,}" for size in (report["offline_plan_bytes"], *sizes)]
    print(f"| `{model.stem}` | {' | '.join(cells)} | {'same' if same else 'DIFFERENT'} |", flush=True)
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--circlet", default="build/release/circlet")
    parser.add_argument("--interpret", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.interpret:
        interpret(arguments.models[0])
        return
    print("| Model | Plan | Head without | Head with | Arena without | Arena with | Outputs |")
    with tempfile.TemporaryDirectory() as folder:
        results = [compare(arguments.circlet, model, Path(folder, "planned.tflite")) for model in arguments.models]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
