#!/usr/bin/env python3
"""Writes a float classifier in each form of `export --quantize`, and measures each file in LiteRT (ai-edge-litert).

Prints a row for each form: its bytes, its accuracy, and the divergence of its scores from the float model's.
The model has one float input of batch 1, and its first output holds probabilities.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from litert_outputs import litert_outputs

FORMS = (
    "float16",
    "int16",
    "int8",
    "int8 --recover",
    "int4",
    "int4 --recover",
    "int8-weights",
    "int4-weights",
    "int4-weights --recover",
    "int4-weights --block 32",
)
INT16_SAMPLES = 500  # LiteRT's int16 kernels are slow
LEAST_SCORE = 1 / 512  # half a step of an int8 SOFTMAX, which rounds smaller scores to 0


def scores_in_litert(model: Path, samples: np.ndarray) -> np.ndarray:
    return litert_outputs(model, samples).reshape(len(samples), -1)


def divergence(exact: np.ndarray, scores: np.ndarray) -> float:
    """Kullback and Leibler's, in nats, as a mean over the samples."""

    def floored(rows: np.ndarray) -> np.ndarray:
        raised = rows.astype(np.float64).clip(min=LEAST_SCORE)
        return np.asarray(raised / raised.sum(axis=1, keepdims=True))

    p, q = floored(exact), floored(scores)
    return float(np.sum(p * np.log(p / q)) / len(p))


def print_row(form: str, file: Path, scores: np.ndarray, exact: np.ndarray, labels: np.ndarray) -> None:
    count = len(scores)
    accuracy = np.mean(scores.argmax(axis=1) == labels[:count])
    float_accuracy = np.mean(exact[:count].argmax(axis=1) == labels[:count])
    figures = f"{accuracy:.2%} | {100 * (accuracy - float_accuracy):+.2f} | {divergence(exact[:count], scores):.2g}"
    print(f"| `{form}` | {file.stat().st_size:,} | {count:,} | {figures} |", flush=True)


def export(program: str, model: Path, form: str, calibration: Path, file: Path) -> None:
    flags = form.split()
    needs_samples = flags[0] in ("int16", "int8", "int4") or "--recover" in flags
    data = ["--input", str(calibration)] if needs_samples else []
    command = [program, "export", str(model), "--quantize", *flags, *data, "-o", str(file)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("calibration", type=Path, help="an .npy of samples to calibrate and recover on")
    parser.add_argument("samples", type=Path, help="an .npy of other samples to judge by")
    parser.add_argument("labels", type=Path, help="an .npy of their classes")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the written models in this folder")
    parser.add_argument("--circlet", default="build/release/circlet")
    args = parser.parse_args()

    samples, labels = np.load(args.samples), np.load(args.labels).ravel()
    exact = scores_in_litert(args.model, samples)
    print("| Form | Bytes | Samples | Accuracy | Points from float | Divergence |\n|---|--:|--:|--:|--:|--:|")
    print_row("float32", args.model, exact, exact, labels)
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for form in FORMS:
            file = folder / f"{args.model.stem}_{form.replace(' --', '_').replace(' ', '')}.tflite"
            export(args.circlet, args.model, form, args.calibration, file)
            scores = scores_in_litert(file, samples[:INT16_SAMPLES] if form == "int16" else samples)
            print_row(form, file, scores, exact, labels)


if __name__ == "__main__":
    main()
