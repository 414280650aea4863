"""Take float models from circlet to ONE's runtime and back, and compare the outputs.

There: circlet trains the model and writes a .circle, which onert runs.
Back: onert trains it under the settings of `export --circle-plus`, and `export --checkpoint` applies its checkpoint.
Needs the onert package. Prints a Markdown row a model, and fails if the two disagree.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onert
from numpy.typing import NDArray

Arrays = Sequence[NDArray[np.float32]]

RUNS = 4
STEPS = 3
TOLERANCE = 1e-4  # of the largest output


class Circlet:
    """The program, with a folder for the files that it is given."""

    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder

    def run(self, *arguments: object) -> Any:
        return json.loads(subprocess.check_output([self.program, *map(str, arguments), "--json", "--quiet"]))

    def files(self, flag: str, count: int) -> list[Path]:
        return [self.folder / f"{flag.strip('-')}{index}.npy" for index in range(count)]

    def data(self, flag: str, arrays: Arrays) -> list[object]:
        files = self.files(flag, len(arrays))
        for file, array in zip(files, arrays, strict=True):
            np.save(file, array)
        return [word for file in files for word in (flag, file)]

    def main_graph(self, model: Path) -> Any:
        return self.run("inspect", model)["subgraphs"][0]

    def predict(self, model: Path, inputs: Arrays) -> Arrays:
        files = self.files("-o", len(self.main_graph(model)["outputs"]))
        self.run("predict", model, *self.data("--input", inputs), *(word for file in files for word in ("-o", file)))
        return [np.load(file) for file in files]

    def expects_onert_to_train(self, model: Path) -> bool:
        """Wrong results count as training: they are wrong in its checkpoint too."""
        flags = ["--runtime", "onert", "--for", "train", "--ignore", "runtime-wrong-result"]
        done = subprocess.run([self.program, "validate", model, *flags], capture_output=True, check=False)
        return done.returncode == 0


def difference(ours: Arrays, theirs: Arrays) -> float:
    pairs = zip(ours, theirs, strict=True)
    return float(np.max([np.abs(a.ravel() - b.ravel()).max() / np.abs(a).max() for a, b in pairs]))


def run_in_onert(model: Path, inputs: Arrays) -> Arrays:
    session = onert.infer.session(str(model))
    runs = zip(*(np.split(array, RUNS) for array in inputs), strict=True)
    outputs = [[output.copy() for output in session.infer(list(run))] for run in runs]
    return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]


def train_in_onert(model: Path, inputs: Arrays, target: NDArray[np.float32], checkpoint: Path) -> Arrays:
    """Under the model's stored settings alone. Returns the outputs after the last step."""
    session = onert.native.libnnfw_api_pybind.experimental.nnfw_session(str(model), "train")
    session.train_prepare()
    output = np.zeros_like(target)
    for index, array in enumerate(inputs):
        session.train_set_input(index, array)
    session.train_set_expected(0, target)
    session.train_set_output(0, output)
    for step in range(STEPS + 1):
        session.train(update_weights=step < STEPS)
    session.train_export_checkpoint(str(checkpoint))
    return [output]


def there_and_back(circlet: Circlet, model: Path) -> bool:
    tuned, plus, back = (circlet.folder / f"{name}.circle" for name in ("tuned", "plus", "back"))
    graph, random = circlet.main_graph(model), np.random.default_rng(0)
    shapes = [graph["tensors"][tensor]["shape"] for tensor in graph["inputs"]]
    inputs = [random.random((RUNS * shape[0], *shape[1:]), np.float32) for shape in shapes]
    before = circlet.predict(model, inputs)
    targets = [np.roll(output, 1, axis=-1) for output in before]

    circlet.run("train", model, *circlet.data("--input", inputs), *circlet.data("--target", targets), "-o", tuned)
    after = circlet.predict(tuned, inputs)
    # Each trip gives how far training moved the outputs, and how far the two programs are apart.
    trips = [(difference(after, before), difference(after, run_in_onert(tuned, inputs)))]
    if circlet.expects_onert_to_train(model):
        checkpoint = circlet.folder / "onert.ckpt"
        circlet.run("export", model, "--circle-plus", "--batch-size", RUNS, "-o", plus)
        theirs = train_in_onert(plus, inputs, targets[0], checkpoint)
        circlet.run("export", model, "--checkpoint", checkpoint, "-o", back)
        trips.append((difference(theirs, before), difference(circlet.predict(back, inputs), theirs)))

    cells = [f"{apart:.0e}" for _, apart in trips] + ["onert cannot train it"]
    print(f"| `{model.stem}` | {cells[0]} | {cells[1]} |", flush=True)
    return all(apart < TOLERANCE < moved for moved, apart in trips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--circlet", default="build/release/circlet")
    arguments = parser.parse_args()
    print("| Model | Trained by circlet | Trained by onert |")
    with tempfile.TemporaryDirectory() as folder:
        results = [there_and_back(Circlet(arguments.circlet, Path(folder)), model) for model in arguments.models]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
