#!/usr/bin/env python3
"""Converts models as a new user would, fine-tunes each with circlet, and runs the result in LiteRT.

Each step imports only what it needs, so the steps may run in different environments:

    try_converted_models.py convert FOLDER mobilenet_v3 efficientnet_b0 unet bilstm    tensorflow
    try_converted_models.py convert FOLDER resnet18_tico minilm_tico                   tico, timm, transformers
    try_converted_models.py convert FOLDER resnet18_litert minilm_litert               litert-torch, timm, transformers
    try_converted_models.py train FOLDER                                               ai-edge-litert

The images come from Debian's dataset-fashion-mnist, and the PyTorch weights from Hugging Face.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fashion_data import read_fashion_mnist
from litert_outputs import litert_outputs

SAMPLES = 64
COMPARED_SAMPLES = 8
# Of the largest output. LiteRT with and without XNNPACK differs from itself by nearly 1e-4 on the random EfficientNet.
TOLERANCE = 1e-3

TorchConverter = Callable[[Any, tuple[Any, ...]], bytes]


@dataclass
class Conversion:
    model: bytes
    inputs: list[np.ndarray]
    targets: np.ndarray
    outputs: np.ndarray  # the framework's own, for the first COMPARED_SAMPLES


def fashion_mnist(side: int, channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Enlarged images in 0..1, and their labels."""
    images, labels = read_fashion_mnist("t10k")
    nearest = np.arange(side) * 28 // side
    images = images[:SAMPLES, nearest][:, :, nearest, None]
    return images.repeat(channels, axis=3) / np.float32(255), labels[:SAMPLES].astype(np.int32)


def reviews() -> tuple[list[str], np.ndarray]:
    """Sentences from a template, labelled 1 if they praise."""
    things = ("film", "hotel room", "soup", "new phone", "concert", "book", "bus ride", "service at the desk")
    verdicts = ("awful", "great", "far too dull", "a real delight", "a waste of money", "lovely", "poor", "superb")
    texts = [f"the {thing} was {verdict}" for thing, verdict in itertools.product(things, verdicts)]
    return texts, np.arange(len(texts), dtype=np.int32) % 2


def from_keras(model: Any, x: np.ndarray, y: np.ndarray) -> Conversion:
    import keras
    import tensorflow as tf

    for weight in model.trainable_weights:  # the converter drops or merges all-zero and all-one vectors
        if len(weight.shape) == 1:
            weight.assign_add(keras.random.normal(weight.shape, stddev=0.01))
    norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    for layer in norms:  # one batch of statistics keeps activations at a trained network's scale
        layer.momentum = 0.0
    if norms:
        model(x, training=True)
    outputs = np.concatenate([model(sample[None]) for sample in x[:COMPARED_SAMPLES]])
    return Conversion(tf.lite.TFLiteConverter.from_keras_model(model).convert(), [x], y, outputs)


def keras_application(name: str) -> Conversion:
    import keras

    keras.utils.set_random_seed(1)
    images, labels = fashion_mnist(96, 3)
    model = getattr(keras.applications, name)(input_shape=(96, 96, 3), weights=None, classes=10)
    return from_keras(model, images * 255, labels)


def unet() -> Conversion:
    """Labels each pixel as background, dark or bright."""
    import keras
    from keras import layers

    def block(x: Any, channels: int) -> Any:
        for _ in range(2):
            x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(channels, 3, padding="same")(x)))
        return x

    keras.utils.set_random_seed(1)
    image = keras.Input((64, 64, 1))
    fine = block(image, 16)
    middle = block(layers.MaxPool2D()(fine), 32)
    x = block(layers.MaxPool2D()(middle), 64)
    x = block(layers.Concatenate()([layers.Conv2DTranspose(32, 2, strides=2)(x), middle]), 32)
    x = block(layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear")(x), fine]), 16)
    model = keras.Model(image, layers.Conv2D(3, 1, activation="softmax")(x))
    images, _ = fashion_mnist(64, 1)
    return from_keras(model, images, np.digitize(images[..., 0], (0.05, 0.6)).astype(np.int32))


def bilstm() -> Conversion:
    import keras
    from keras import layers

    keras.utils.set_random_seed(1)
    texts, labels = reviews()
    vectorize = layers.TextVectorization(output_sequence_length=16)
    vectorize.adapt(texts)
    tokens = keras.Input((16,), batch_size=1, dtype="int32")
    x = layers.Bidirectional(layers.LSTM(32))(layers.Embedding(1000, 32, mask_zero=True)(tokens))
    model = keras.Model(tokens, layers.Dense(1, activation="sigmoid")(layers.Dense(32, activation="relu")(x)))
    return from_keras(model, np.asarray(vectorize(texts), np.int32), labels)


def with_tico(model: Any, example: tuple[Any, ...]) -> bytes:
    import tico

    return bytes(tico.convert(model, example).circle_binary)


def with_litert_torch(model: Any, example: tuple[Any, ...]) -> bytes:
    import litert_torch

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "model.tflite"
        litert_torch.convert(model, example).export(str(file))
        return file.read_bytes()


def from_torch(converter: TorchConverter, model: Any, inputs: list[np.ndarray], targets: np.ndarray) -> Conversion:
    import torch

    model.eval()
    with torch.no_grad():
        outputs = model(*(torch.from_numpy(x[:COMPARED_SAMPLES]) for x in inputs)).numpy()
    return Conversion(converter(model, tuple(torch.from_numpy(x[:1]) for x in inputs)), inputs, targets, outputs)


def resnet18(converter: TorchConverter) -> Conversion:
    import timm
    import torch

    torch.manual_seed(1)
    images, labels = fashion_mnist(96, 3)
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=10)
    return from_torch(converter, model, [(images.transpose(0, 3, 1, 2).copy() - 0.45) / 0.225], labels)


def minilm(converter: TorchConverter) -> Conversion:
    import torch
    import transformers

    name = "sentence-transformers/all-MiniLM-L6-v2"

    class Classifier(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.encoder = transformers.AutoModel.from_pretrained(name)
            self.head = torch.nn.Linear(self.encoder.config.hidden_size, 2)

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            states = self.encoder(input_ids, attention_mask).last_hidden_state
            mask = attention_mask.unsqueeze(-1).float()
            return self.head((states * mask).sum(1) / mask.sum(1))

    torch.manual_seed(1)
    texts, labels = reviews()
    tokens = transformers.AutoTokenizer.from_pretrained(name)(
        texts, padding="max_length", max_length=16, return_tensors="np"
    )
    return from_torch(converter, Classifier(), [tokens["input_ids"], tokens["attention_mask"]], labels)


@dataclass
class Trial:
    convert: Callable[[], Conversion]
    suffix: str
    learning_rate: float


TRIALS = {
    "mobilenet_v3": Trial(lambda: keras_application("MobileNetV3Small"), ".tflite", 1e-4),
    "efficientnet_b0": Trial(lambda: keras_application("EfficientNetB0"), ".tflite", 1e-6),
    "unet": Trial(unet, ".tflite", 1e-3),
    "bilstm": Trial(bilstm, ".tflite", 1e-2),
    "resnet18_tico": Trial(lambda: resnet18(with_tico), ".circle", 2e-4),
    "minilm_tico": Trial(lambda: minilm(with_tico), ".circle", 5e-5),
    "resnet18_litert": Trial(lambda: resnet18(with_litert_torch), ".tflite", 2e-5),
    "minilm_litert": Trial(lambda: minilm(with_litert_torch), ".tflite", 5e-5),
}


def convert(name: str, folder: Path) -> None:
    conversion = TRIALS[name].convert()
    (folder / (name + TRIALS[name].suffix)).write_bytes(conversion.model)
    for position, array in enumerate(conversion.inputs):
        np.save(folder / f"{name}.input{position}.npy", array)
    np.save(folder / f"{name}.target.npy", conversion.targets)
    np.save(folder / f"{name}.output.npy", conversion.outputs)


def train(name: str, folder: Path, program: str) -> bool:
    """Prints the model's row of the table, and returns whether the loss fell and the outputs agree."""

    def circlet(*arguments: object) -> Any:
        command = [program, *map(str, arguments), "--json", "-q"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)}\n{done.stdout.decode()}")
        return json.loads(done.stdout)

    def difference(model: Path, expected: np.ndarray) -> float:
        predicted = folder / f"{name}.predicted.npy"
        circlet("predict", model, *input_flags, "-o", predicted)
        return float(np.abs(np.load(predicted)[:COMPARED_SAMPLES] - expected).max() / np.abs(expected).max())

    trial = TRIALS[name]
    model, trained = folder / (name + trial.suffix), folder / f"{name}.trained.tflite"
    inputs = sorted(folder.glob(f"{name}.input*.npy"))
    input_flags = [f"--input={file}" for file in inputs]
    data_flags = [*input_flags, "--target", folder / f"{name}.target.npy"]

    from_framework = difference(model, np.load(folder / f"{name}.output.npy"))
    circlet("train", model, *data_flags, "--lr", trial.learning_rate, "--batch-size", 16, "-o", trained)
    before, after = (circlet("eval", file, *data_flags)["loss"] for file in (model, trained))
    from_litert = difference(trained, litert_outputs(trained, *(np.load(file)[:COMPARED_SAMPLES] for file in inputs)))
    report = circlet("inspect", model)
    operators = sum(len(subgraph["operators"]) for subgraph in report["subgraphs"])
    print(
        f"| {name} | {operators} | {report['parameters']:,} | {before:.3g} | {after:.3g} "
        f"| {from_framework:.0e} | {from_litert:.0e} |",
        flush=True,
    )
    return bool(after < before and from_framework <= TOLERANCE and from_litert <= TOLERANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("convert", "train"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(TRIALS), metavar="NAME", help="default: all")
    parser.add_argument("--circlet", default="build/release/circlet", help="the program to try")
    options = parser.parse_args()
    if unknown := set(options.names) - set(TRIALS):
        parser.error(f"no model is named {', '.join(sorted(unknown))}; choose from {', '.join(TRIALS)}")

    if options.step == "convert":
        options.folder.mkdir(parents=True, exist_ok=True)
        for name in options.names:
            convert(name, options.folder)
        return
    print("| Model | Operators | Parameters | Loss before | Loss after | From the framework | From LiteRT |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    if failed := [name for name in options.names if not train(name, options.folder, options.circlet)]:
        sys.exit(f"the loss did not fall, or the outputs differ: {', '.join(failed)}")


if __name__ == "__main__":
    main()
