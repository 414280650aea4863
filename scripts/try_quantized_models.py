#!/usr/bin/env python3
"""Gives quantized image classifiers a new head from a folder of pictures, and scores the results in other runtimes.

    try_quantized_models.py convert FOLDER            tensorflow
    try_quantized_models.py train MODEL.tflite...     ai-edge-litert, tflite-micro, pillow

The pictures come from Debian's dataset-fashion-mnist.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from fashion_data import read_fashion_mnist
from litert_outputs import litert_outputs

PICTURES = 2000  # to train on, and as many to score on
SIDE = 16  # of the converted networks' inputs
TOLERANCE = 0.01  # in accuracy


def mobile_network(image: Any) -> Any:
    from keras import layers

    x = layers.Conv2D(16, 3, strides=2, activation="hard_swish")(layers.ZeroPadding2D()(image))
    wide = layers.DepthwiseConv2D(3, padding="same", activation="relu6")(layers.Conv2D(32, 1, activation="relu6")(x))
    gate = layers.Conv2D(32, 1, activation="sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(wide))
    return layers.AveragePooling2D(2)(x + layers.Conv2D(16, 1)(wide * gate))


def branched_network(image: Any) -> Any:
    from keras import layers

    fine = layers.LeakyReLU()(layers.Conv2D(8, 3, padding="same")(image))
    coarse = layers.Conv2D(8, 3, padding="same", activation="tanh")(layers.MaxPool2D()(fine))
    branches = [fine, layers.Conv2DTranspose(4, 2, strides=2)(coarse), layers.UpSampling2D()(coarse)]
    return layers.MaxPool2D()(layers.Conv2D(8, 3, activation="relu")(layers.Concatenate()(branches)))


def attention_network(image: Any) -> Any:
    from keras import layers

    x = layers.Dense(24)(layers.Reshape((SIDE, SIDE))(image))
    return layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))


def convert(folder: Path) -> None:
    """The weights are random and the calibration data is faint noise, so every range is wrong for the pictures."""
    import keras
    import tensorflow as tf

    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (16, 1, SIDE, SIDE, 1)).astype(np.float32)
    noise[0, 0, 0, :2, 0] = -1, 1  # the input's own range stays
    networks: list[Callable[[Any], Any]] = [mobile_network, branched_network, attention_network]
    for network in networks:
        keras.utils.set_random_seed(1)
        image = keras.Input((SIDE, SIDE, 1), batch_size=1)
        model = keras.Model(image, keras.layers.Dense(3, "softmax")(keras.layers.Reshape((-1,))(network(image))))
        for weight in model.trainable_weights:  # the converter drops or merges all-zero and all-one vectors
            weight.assign_add(keras.random.normal(weight.shape, stddev=0.01))
        for kind in ("int8", "uint8", "16x8", "hybrid"):
            converter = tf.lite.TFLiteConverter.from_keras_model(model)
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            if kind != "hybrid":
                converter.representative_dataset = lambda: ([sample] for sample in noise)
            if kind == "16x8":
                operators = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
                converter.target_spec.supported_ops = [operators, tf.lite.OpsSet.TFLITE_BUILTINS]
            elif kind != "hybrid":
                converter.inference_input_type = converter.inference_output_type = getattr(tf, kind)
            (folder / f"{network.__name__.removesuffix('_network')}_{kind}.tflite").write_bytes(converter.convert())


def write_pictures(folder: Path, part: str, shape: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """At the input's own size, so that every runtime gets the same pixels. Returns them in -1..1, and their labels."""
    from PIL import Image

    images, labels = (array[:PICTURES] for array in read_fashion_mnist(part))
    pixels = []
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        picture = Image.fromarray(image).resize((shape[2], shape[1]), Image.Resampling.BILINEAR)
        (folder / part / str(label)).mkdir(parents=True, exist_ok=True)
        picture.save(folder / part / str(label) / f"{index}.png")
        pixels.append(np.asarray(picture)[None, ..., None].repeat(shape[3], 3))
    return np.stack(pixels) * (2 / 255) - 1, labels


def classes_in_litert(model: Path, samples: np.ndarray) -> list[int]:
    return [scores.argmax() for scores in litert_outputs(model, samples)]


def classes_in_micro(model: Path, samples: np.ndarray) -> list[int]:
    from tflite_micro.python.tflite_micro import runtime

    interpreter, classes = runtime.Interpreter.from_file(str(model), arena_size=16 << 20), []
    for sample in samples:
        interpreter.set_input(sample, 0)
        interpreter.invoke()
        classes.append(interpreter.get_output(0).argmax())
    return classes


def train(model: Path, program: str, flags: list[str]) -> bool:
    """Prints the model's row, and returns whether each runtime that takes the original agrees with circlet."""
    with tempfile.TemporaryDirectory() as name:
        folder, tuned = Path(name), Path(name) / "tuned.tflite"
        described = subprocess.run([program, "inspect", model, "--json"], stdout=subprocess.PIPE, check=True)
        graph = json.loads(described.stdout)["subgraphs"][0]
        port = graph["tensors"][graph["inputs"][0]]
        write_pictures(folder, "train", port["shape"])
        samples, labels = write_pictures(folder, "t10k", port["shape"])
        data = ["--data", f"{name}/train", "--val-data", f"{name}/t10k", "--rescale", "2/255,-1"]
        command = [program, "train", str(model), *data, "--new-head", *flags, "-o", str(tuned), "--json", "-q"]
        reported = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["written"]["accuracy"]

        if port["type"] != "FLOAT32":
            codes, quantization = np.iinfo(port["type"].lower()), port["quantization"]
            steps = np.round(samples / quantization["scale"][0]) + quantization["zero_point"][0]
            samples = np.clip(steps, codes.min, codes.max)
        samples = samples.astype(port["type"].lower())
        scores: list[float | None] = []
        for classes_in in (classes_in_litert, classes_in_micro):
            try:
                classes_in(model, samples[:1])
            except (RuntimeError, ValueError):
                scores.append(None)
            else:
                scores.append(float(np.mean(classes_in(tuned, samples) == labels)))
    cells = ["refuses the original" if score is None else f"{score:.2%}" for score in (reported, *scores)]
    print(f"| `{model.stem}` | {' | '.join(cells)} |", flush=True)
    return all(score is None or abs(score - reported) <= TOLERANCE for score in scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("convert", "train"))
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--circlet", default="build/release/circlet")
    args, flags = parser.parse_known_args()  # the others go to `circlet train`
    if args.step == "convert":
        args.paths[0].mkdir(parents=True, exist_ok=True)
        convert(args.paths[0])
        return
    agreements = [train(model, args.circlet, flags) for model in args.paths]
    sys.exit(not all(agreements))


if __name__ == "__main__":
    main()
