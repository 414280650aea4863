#!/usr/bin/env python3
"""Makes the models in testdata/. Needs TensorFlow and Debian's dataset-fashion-mnist."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from fashion_data import read_fashion_mnist
from keras import layers

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
PRETRAINING_IMAGES = 4000


def fashion_mnist(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images of "train" or "t10k" in 0..1, and their labels."""
    images, labels = read_fashion_mnist(part)
    return images[..., None] / np.float32(255), labels


def dense(units: int, activation: str | None = None) -> layers.Dense:
    # The converter drops a bias that is all zeros.
    return layers.Dense(units, activation, bias_initializer="random_normal")


def fashion() -> keras.Model:
    """Trained only briefly, so that fine-tuning has something to gain."""
    image = keras.Input((28, 28, 1), batch_size=1, name="image")
    stack = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(16, 3, padding="same", activation="relu"),
            layers.MaxPool2D(),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPool2D(),
            layers.Reshape((6 * 6 * 32,)),
            dense(48, "relu"),
            dense(10, "softmax"),
        ]
    )
    stack.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    images, labels = fashion_mnist("train")
    stack.fit(images[:PRETRAINING_IMAGES], labels[:PRETRAINING_IMAGES], epochs=2, verbose=0)
    _, accuracy = stack.evaluate(*fashion_mnist("t10k"), batch_size=500, verbose=0)
    print(f"fashion: test accuracy {accuracy:.4f}")
    return keras.Model({"image": image}, {"scores": stack(image)})


def mlp() -> keras.Model:
    features = keras.Input((4,), batch_size=1, name="features")
    return keras.Model({"features": features}, {"values": dense(2)(dense(16, "tanh")(features))})


def cnn() -> keras.Model:
    image = keras.Input((8, 8, 3), name="image")
    stem = layers.Conv2D(8, 3, padding="same", activation="relu", bias_initializer="random_normal")(image)
    branch = layers.DepthwiseConv2D(3, padding="same", activation="relu6", bias_initializer="random_normal")(stem)
    pooled = layers.MaxPool2D()(layers.Add()([stem, branch]))
    # Flattening an unknown batch would bring in SHAPE operators.
    return keras.Model({"image": image}, {"scores": dense(4, "softmax")(layers.GlobalAveragePooling2D()(pooled))})


def two_heads() -> keras.Model:
    left = keras.Input((3,), batch_size=1, name="left")
    right = keras.Input((5,), batch_size=1, name="right")
    trunk = dense(8, "relu")(layers.Concatenate()([left, right]))
    return keras.Model({"left": left, "right": right}, {"scores": dense(3, "softmax")(trunk), "value": dense(1)(trunk)})


def fixed_batch() -> keras.Model:
    features = keras.Input((6,), batch_size=4, name="features")
    return keras.Model({"features": features}, {"scores": dense(3, "softmax")(dense(8, "relu")(features))})


def detector() -> keras.Model:
    """YOLOv8's kind of output: for each cell of two grids, its decoded box and the scores of two classes."""
    image = keras.Input((16, 16, 3), batch_size=1, name="image")
    fine = layers.Conv2D(8, 4, strides=4, activation="relu", bias_initializer="random_normal")(image)
    coarse = layers.Conv2D(8, 2, strides=2, activation="relu", bias_initializer="random_normal")(fine)

    def predicted(numbers: int) -> keras.KerasTensor:
        grids = [layers.Conv2D(numbers, 1, bias_initializer="random_normal")(features) for features in (fine, coarse)]
        return layers.Permute((2, 1))(layers.Concatenate(1)([layers.Reshape((-1, numbers))(grid) for grid in grids]))

    cells = [[(x + 0.5) / n, (y + 0.5) / n, 2 / n, 2 / n] for n in (4, 2) for y in range(n) for x in range(n)]
    boxes = predicted(4) * 0.1 + np.array(cells, np.float32).T[None]
    return keras.Model({"image": image}, {"objects": layers.Concatenate(1)([boxes, keras.ops.sigmoid(predicted(2))])})


def convert(model: keras.Model, int8: bool = False) -> bytes:
    """Goes through a SavedModel, which keeps the inputs' and outputs' names in a signature."""
    signature = {name: tf.TensorSpec(tensor.shape, tf.float32, name) for name, tensor in model.input.items()}
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder, input_signature=[signature], verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        if int8:
            samples = np.random.default_rng(0).uniform(-1, 1, (32, 1, *model.inputs[0].shape[1:])).astype(np.float32)
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: ([sample] for sample in samples)
            converter.inference_input_type = converter.inference_output_type = tf.int8
        return bytes(converter.convert())


def main() -> None:
    tf.config.experimental.enable_op_determinism()
    builders: list[Callable[[], keras.Model]] = [mlp, cnn, two_heads, fixed_batch, detector, fashion]
    for build in builders:
        keras.backend.clear_session()
        keras.utils.set_random_seed(0)
        model = build()
        (TESTDATA / f"{build.__name__}.tflite").write_bytes(convert(model))
        if build is cnn:
            (TESTDATA / "cnn_int8.tflite").write_bytes(convert(model, int8=True))


if __name__ == "__main__":
    main()
