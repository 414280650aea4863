"""Compare `circlet validate --runtime tflite-micro` with TFLite Micro's own interpreter.

Needs the tflite-micro package. Prints each disagreement, then the totals for loading and for running.
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro import runtime

ARENA_BYTES = 256 << 20
SECONDS_PER_MODEL = 10


@dataclass
class Trial:
    passed: set[str]  # of "load" and "run"
    log: str


def interpret(model: Path) -> None:
    """Name each stage on standard output once it has passed."""
    interpreter = runtime.Interpreter.from_file(str(model), arena_size=ARENA_BYTES)
    os.write(1, b"\nload\n")
    with suppress(IndexError):  # the only way to learn how many inputs there are
        for index in count():
            details = interpreter.get_input_details(index)
            interpreter.set_input(np.ones(details["shape"], details["dtype"]), index)
    interpreter.invoke()
    os.write(1, b"\nrun\n")


def try_model(model: Path) -> Trial:
    """The interpreter may crash or hang, so it gets a process of its own."""
    with tempfile.TemporaryFile() as log:
        child = os.fork()
        if child == 0:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            signal.alarm(SECONDS_PER_MODEL)
            try:
                interpret(model)
            except Exception as error:
                os.write(2, str(error).encode())
            os._exit(0)
        _, status = os.waitpid(child, 0)
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines()
    stages = {"load", "run"}
    said = [line for line in lines if line and line not in stages]
    if os.WIFSIGNALED(status):
        said.append(signal.Signals(os.WTERMSIG(status)).name)
    return Trial(stages.intersection(lines), " ".join(said)[:160])


def first_error(circlet: str, model: Path, purpose: str) -> str | None:
    command = [circlet, "validate", str(model), "--runtime", "tflite-micro", "--for", purpose, "--json"]
    (report,) = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["files"]
    return next((d["message"] for d in report["diagnostics"] if d["severity"] == "error"), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="searched for .tflite files")
    parser.add_argument("--circlet", default="build/release/circlet")
    arguments = parser.parse_args()
    totals: Counter[str] = Counter()
    for model in sorted(arguments.folder.rglob("*.tflite")):
        trial = try_model(model)
        for purpose in ("load", "run"):
            error = first_error(arguments.circlet, model, purpose)
            works = purpose in trial.passed
            outcome = f"{purpose}: circlet {'refuses' if error else 'accepts'}, it {'works' if works else 'fails'}"
            totals[outcome] += 1
            if works == bool(error):
                print(f"{model}: {outcome}: {error or trial.log}")
    for outcome, total in sorted(totals.items()):
        print(f"{total:5} {outcome}")


if __name__ == "__main__":
    main()
