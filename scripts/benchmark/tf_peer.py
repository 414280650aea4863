"""A training step of a model's own graph and weights in TensorFlow, as one traced function."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from graph import BATCH, LEARNING_RATE, Graph, Operators, Step


def strides(op: Any) -> list[int]:
    return [1, op.strideH, op.strideW, 1]


def pool(f: Callable[..., Any]) -> Callable[..., Any]:
    return lambda op, x: f(x, (op.filterHeight, op.filterWidth), strides(op), op.padding)


def dense(op: Any, x: Any, w: Any, b: Any) -> Any:
    return tf.reshape(tf.nn.bias_add(tf.reshape(x, (-1, w.shape[0])) @ w, b), [-1, *op.shape[1:]])


OPERATORS: Operators = {
    "CONV_2D": lambda op, x, w, b: tf.nn.bias_add(tf.nn.conv2d(x, w, strides(op), op.padding), b),
    "DEPTHWISE_CONV_2D": lambda op, x, w, b: tf.nn.bias_add(tf.nn.depthwise_conv2d(x, w, strides(op), op.padding), b),
    "MAX_POOL_2D": pool(tf.nn.max_pool2d),
    "AVERAGE_POOL_2D": pool(tf.nn.avg_pool2d),
    "FULLY_CONNECTED": dense,
    "BATCH_MATMUL": lambda op, a, b: tf.matmul(a, b, bool(op.adjX), bool(op.adjY)),
    "RESHAPE": lambda op, x, *_: tf.reshape(x, [-1, *op.shape[1:]]),
    "TRANSPOSE": lambda op, x, p: tf.transpose(x, p),
    "MEAN": lambda op, x, axes: tf.reduce_mean(x, axes, bool(op.keepDims)),
    "ADD": lambda op, a, b: a + b,
    "SUB": lambda op, a, b: a - b,
    "MUL": lambda op, a, b: a * b,
    "NEG": lambda op, x: -x,
    "SQUARED_DIFFERENCE": lambda op, a, b: tf.math.squared_difference(a, b),
    "RSQRT": lambda op, x: tf.math.rsqrt(x),
    "SOFTMAX": lambda op, x: tf.nn.softmax(x),
    "GELU": lambda op, x: tf.nn.gelu(x),
    "RELU": lambda op, x: tf.nn.relu(x),
    "RELU6": lambda op, x: tf.nn.relu6(x),
}


def make_step(graph: Graph, threads: int, compiled: bool) -> Step:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    axes = {("CONV_2D", 4): (1, 2, 3, 0), ("DEPTHWISE_CONV_2D", 4): (1, 2, 3, 0), ("FULLY_CONNECTED", 2): (1, 0)}
    weights = {
        index: tf.Variable(data.transpose(axes.get((reader, data.ndim), tuple(range(data.ndim)))))
        for index, (reader, data) in graph.parameters.items()
    }
    optimizer = keras.optimizers.Adam(LEARNING_RATE, epsilon=1e-8)
    optimizer.build(list(weights.values()))
    inputs, targets = map(tf.constant, graph.samples(BATCH))

    def step(x: Any, y: Any) -> Any:
        with tf.GradientTape() as tape:
            out = graph.evaluate(OPERATORS, weights, x)
            each = tf.nn.sparse_softmax_cross_entropy_with_logits(y, out) if graph.classes else tf.square(out - y)
            value = tf.reduce_mean(each)
        optimizer.apply(tape.gradient(value, list(weights.values())), list(weights.values()))
        return value

    traced = tf.function(step, jit_compile=compiled, autograph=False)
    return lambda: float(traced(inputs, targets))
