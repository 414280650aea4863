"""Measures circlet beside PyTorch, TensorFlow and LiteRT, and prints Markdown tables.

Training is float32 Adam on every weight, with random data. A model is a .tflite classifier that ends in SOFTMAX, or an
autoencoder, of the operators in torch_peer.py; the inference table takes any model of one input, also a quantized one.
TORCH_PYTHON and TF_PYTHON name the peers' interpreters; both need ai-edge-litert, and LiteRT runs in the former.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from sides import Circlet
from tables import TABLES, Rows

PEERS = ("torch", "torch-compile", "tf", "tf-xla")
AVX2_ONLY = {
    "CIRCLET_SIMD": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def list_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"expected some of {','.join(choices)}, found {text}")
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="+", type=Path, metavar="MODEL.tflite")
    add("--circlet", required=True, type=Path, help="the program to measure")
    add("--tables", type=list_of(TABLES), default="training", help=f"some of {','.join(TABLES)} (default: %(default)s)")
    add("--peers", type=list_of(PEERS), default="torch,tf", help=f"some of {','.join(PEERS)} (default: %(default)s)")
    add("--seconds", type=float, default=3, help="the length of a turn (default: %(default)s)")
    add("--rounds", type=int, default=2, help="the turns of each side, of which the best counts (default: %(default)s)")
    add("--peak-gflops", type=float, help="the FMA peak of two cores together, to report circlet's share of it")
    add("--avx2", action="store_true", help="hold circlet, PyTorch and TensorFlow to AVX2")
    add("--budget", action="append", default=[], metavar="NAME=SIZE", help="a memory budget for NAME.tflite; repeats")
    add("--int8", action="append", default=[], metavar="NAME=MODEL", help="a quantized form of NAME.tflite; repeats")
    args = parser.parse_intermixed_args()

    args.budget = dict(text.partition("=")[::2] for text in args.budget)
    args.int8 = dict(text.partition("=")[::2] for text in args.int8)
    for path in (args.circlet, *args.models, *map(Path, args.int8.values())):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    if args.rounds < 1 or args.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")
    if not all(args.budget.values()) or args.budget.keys() - {model.stem for model in args.models}:
        parser.error("--budget takes NAME=SIZE, where NAME is a model's file name without .tflite")
    if "memory" in args.tables and not args.budget:
        parser.error("the memory table needs --budget")
    if "int8" in args.tables and not args.int8:
        parser.error("the int8 table needs --int8")
    if args.avx2 and "inference" in args.tables:
        parser.error("--avx2 does not hold LiteRT to AVX2; leave out the inference table")
    return args


def print_table(rows: Rows) -> None:
    header = next(rows)
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def main() -> None:
    args = parse_arguments()
    if args.avx2:
        os.environ.update(AVX2_ONLY)
    with tempfile.TemporaryDirectory() as folder:
        models = [Circlet(args.circlet.resolve(), model, Path(folder)) for model in args.models]
        for name in args.tables:
            print(f"{TABLES[name].__doc__}\n")
            print_table(TABLES[name](models, args))


if __name__ == "__main__":
    main()
