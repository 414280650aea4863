"""Give float models that circlet wrote to ONE's runtime, and compare the two programs' outputs and losses.

First circlet trains the model and writes a .circle, which both run. Then both train under the settings that
`export --circle-plus` stored.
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
LEARNING_RATE = 2e-5  # large steps magnify rounding, and reach the cap that onert puts on a sample's loss
TOLERANCE = 1e-4  # of the largest value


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
        flags = ["--runtime", "onert", "--for", "train"]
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


def train_in_onert(model: Path, inputs: Arrays, target: NDArray[np.float32]) -> list[float]:
    """The loss of each step, under the model's stored settings alone."""
    session = onert.native.libnnfw_api_pybind.experimental.nnfw_session(str(model), "train")
    session.train_prepare()
    for index, array in enumerate(inputs):
        session.train_set_input(index, array)
    session.train_set_expected(0, target)
    losses = []
    for _ in range(STEPS):
        session.train(update_weights=True)
        losses.append(session.train_get_loss(0))
    return losses


def agree(circlet: Circlet, model: Path) -> bool:
    tuned, plus = circlet.folder / "tuned.circle", circlet.folder / "plus.circle"
    graph, random = circlet.main_graph(model), np.random.default_rng(0)
    shapes = [graph["tensors"][tensor]["shape"] for tensor in graph["inputs"]]
    inputs = [random.random((RUNS * shape[0], *shape[1:]), np.float32) for shape in shapes]
    before = circlet.predict(model, inputs)
    targets = [np.roll(output, 1, axis=-1) for output in before]
    data = circlet.data("--input", inputs) + circlet.data("--target", targets)

    circlet.run("train", model, *data, "-o", tuned)
    after = circlet.predict(tuned, inputs)
    # How far apart the programs are, and how far training moved the figures: without that, agreement says nothing.
    checks = [(difference(after, run_in_onert(tuned, inputs)), difference(after, before))]
    if circlet.expects_onert_to_train(model):
        settings = ["--optimizer", "sgd", "--lr", LEARNING_RATE, "--batch-size", RUNS, "--epochs", STEPS]
        circlet.run("export", model, "--circle-plus", *settings, "-o", plus)
        ours = np.array([epoch["loss"] for epoch in circlet.run("train", plus, *data, "-o", tuned)["epochs"]])
        theirs = np.array(train_in_onert(plus, inputs, targets[0]))
        checks.append((difference([ours], [theirs]), difference([ours[:1]], [ours[-1:]])))

    cells = [f"{apart:.0e}" for apart, _ in checks] + ["onert cannot"]
    print(f"| `{model.stem}` | {cells[0]} | {cells[1]} |", flush=True)
    return all(apart < min(TOLERANCE, moved / 10) for apart, moved in checks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--circlet", default="build/release/circlet")
    arguments = parser.parse_args()
    print("| Model | Outputs | Losses |")
    with tempfile.TemporaryDirectory() as folder:
        results = [agree(Circlet(arguments.circlet, Path(folder)), model) for model in arguments.models]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
