"""Runs and times the two sides of a comparison: circlet, and a peer's process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from graph import BATCH, LEARNING_RATE, Graph, random_inputs
from numpy.typing import NDArray

THREADS = 2
MAX_DATA_BYTES = 400_000_000
EPOCH_SAMPLES = 1024


def reporting_rss(command: list[object]) -> list[str]:
    """Ends stderr with the peak RSS. Our own wait4 would not do: a child's figure starts from its parent's."""
    return ["time", "--format=%M", *map(str, command)]


def reported_rss(stderr: str) -> int:
    return int(stderr.split()[-1]) * 1024


@dataclass
class Run:
    seconds: float
    rss_bytes: int
    report: Any


@dataclass
class Circlet:
    """circlet on one model, with its data files in `folder`."""

    program: Path
    model: Path
    folder: Path
    samples: int = 0
    ranks: int = 0  # of circlet-mpi, which then takes the program's place

    def run(self, command: str, *flags: object) -> Run:
        launch = ["mpirun", "-n", self.ranks, f"{self.program}-mpi"] if self.ranks else [self.program]
        line = reporting_rss([*launch, command, self.model, "--json", *flags])
        begin = time.perf_counter()
        done = subprocess.run(line, capture_output=True, text=True)
        seconds = time.perf_counter() - begin
        if done.returncode:
            sys.exit(f"circlet {command} failed on {self.model}:\n{done.stderr}{done.stdout}")
        return Run(seconds, reported_rss(done.stderr), json.loads(done.stdout))

    def write_data(self, wanted: float, batch: int = BATCH) -> None:
        """Whole batches: at least one, and otherwise no more than fit in MAX_DATA_BYTES."""
        graph = Graph(self.model)
        sample_bytes = sum(array.nbytes for array in graph.samples(1))
        self.samples = batch * max(1, int(min(wanted, MAX_DATA_BYTES / sample_bytes) / batch))
        for name, array in zip(("x.npy", "y.npy"), graph.samples(self.samples), strict=True):
            self.save(name, array)

    def save(self, name: str, array: NDArray[Any]) -> None:
        with (self.folder / name).open("wb") as file:
            np.save(file, array)
            file.flush()
            os.fsync(file.fileno())  # or the write-back would compete with a timed run

    def data_flags(self, threads: int = THREADS) -> list[object]:
        return ["--input", self.folder / "x.npy", "--target", self.folder / "y.npy", "--threads", threads]

    def train(self, epochs: int, *flags: object, threads: int = THREADS, batch: int = BATCH) -> Run:
        settings = ["--epochs", epochs, "--batch-size", batch, "--lr", LEARNING_RATE, "-o", self.folder / "out.tflite"]
        return self.run("train", *self.data_flags(threads), *settings, *flags)

    def predict(self) -> Run:
        return self.run(
            "predict", "--input", self.folder / "x.npy", "--threads", THREADS, "-o", self.folder / "out.npy"
        )

    def size_training(self, seconds: float, batch: int = BATCH) -> int:
        """Writes the data for a run of about `seconds`, and returns its epochs."""
        self.write_data(2 * BATCH)
        rate = self.train(1).report["samples_per_second"]
        if (epochs := int(0.1 * rate / self.samples)) > 1:  # two steps are too few to time a small model
            rate = self.train(epochs).report["samples_per_second"]
        self.write_data(min(rate * seconds, EPOCH_SAMPLES), batch)
        return max(1, int(rate * seconds / self.samples + 0.5))

    def write_inputs(self, wanted: float) -> None:
        self.samples = max(BATCH, int(min(wanted, MAX_DATA_BYTES / random_inputs(self.model, 1).nbytes)))
        self.save("x.npy", random_inputs(self.model, self.samples))

    def size_prediction(self, seconds: float) -> None:
        """Writes the inputs for a run of about `seconds`. Start-up dominates the first estimate, so there are two."""
        self.write_inputs(BATCH)
        for target in (seconds / 4, seconds):
            self.write_inputs(target * self.samples / self.predict().seconds)


@dataclass
class Peer:
    """A running worker.py. `ask` and `answer` are apart so that several can work at once."""

    name: str
    process: subprocess.Popen[str]
    log: IO[str]

    def ask(self, model: Path, seconds: float) -> None:
        print(json.dumps([str(model), seconds]), file=self.process.stdin, flush=True)

    def answer(self) -> float:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            sys.exit(f"{self.name} failed:\n{self.finish()}")
        return float(line)

    def finish(self) -> str:
        """Lets the process end, and returns its stderr."""
        self.process.communicate()
        self.log.seek(0)
        return self.log.read()


@contextmanager
def start_peer(name: str, threads: int = THREADS) -> Iterator[Peer]:
    python = os.environ.get("TF_PYTHON" if name.startswith("tf") else "TORCH_PYTHON", sys.executable)
    line = reporting_rss([python, Path(__file__).with_name("worker.py"), name, threads])
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        yield Peer(name, process, log)


def steady_rate(peers: list[Peer], model: Path, seconds: float) -> float:
    """The samples per second of peers that work at once. Two short turns first load, trace and warm up the model."""
    for duration in (0, seconds / 10, seconds):
        for peer in peers:
            peer.ask(model, duration)
        rate = sum(peer.answer() for peer in peers)
    return rate


def first_step(name: str, model: Path) -> Run:
    """A fresh peer, from its launch to the end of its first step."""
    begin = time.perf_counter()
    with start_peer(name) as peer:
        peer.ask(model, 0)
        peer.answer()
        return Run(time.perf_counter() - begin, reported_rss(peer.finish()), None)
