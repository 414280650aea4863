"""Reads a .tflite file into plain Python values, which the peers' compilers can trace."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

BATCH = 32
LEARNING_RATE = 1e-4
LAYERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
Operators = dict[str, Callable[..., Any]]
Step = Callable[[], object]


def enum_name(enum: type, number: int) -> str:
    return next(name for name, value in vars(enum).items() if value == number)


def constants(model: Any) -> dict[int, NDArray[Any]]:
    return {
        index: buffer.view(enum_name(schema.TensorType, tensor.type).lower()).reshape(tensor.shape)
        for index, tensor in enumerate(model.subgraphs[0].tensors)
        if (buffer := model.buffers[tensor.buffer].data) is not None and buffer.size
    }


def lower(model: Any, operator: Any) -> SimpleNamespace:
    """An operator with its options as attributes, under the schema's names."""
    code = model.operatorCodes[operator.opcodeIndex]
    options = vars(operator.builtinOptions) if operator.builtinOptions else {}
    op = SimpleNamespace(**{key: value for key, value in options.items() if np.isscalar(value)})
    op.name = enum_name(schema.BuiltinOperator, max(code.builtinCode, code.deprecatedBuiltinCode))
    op.activation = enum_name(schema.ActivationFunctionType, options.get("fusedActivationFunction", 0))
    op.padding = enum_name(schema.Padding, options.get("padding", 0))
    op.inputs, op.output = operator.inputs.tolist(), int(operator.outputs[0])
    op.shape = model.subgraphs[0].tensors[op.output].shape.tolist()
    if op.shape[0] != 1:  # the converter dropped the batch axis of 1
        op.shape.insert(0, 1)
    return op


def random_inputs(path: str | Path, count: int) -> NDArray[Any]:
    """Seeded samples for any model of one input, in that input's own type."""
    subgraph = schema.ModelT.InitFromPackedBuf(Path(path).read_bytes(), 0).subgraphs[0]
    source = subgraph.tensors[subgraph.inputs[0]]
    codes = np.random.default_rng(0).integers(0, 100, (count, *source.shape[1:]), np.int8)
    kind = enum_name(schema.TensorType, source.type).lower()
    return codes / np.float32(100) if kind == "float32" else codes.astype(kind)


class Graph:
    """A model with one input and one output: a classifier that ends in SOFTMAX, or an autoencoder."""

    def __init__(self, path: str | Path) -> None:
        model = schema.ModelT.InitFromPackedBuf(Path(path).read_bytes(), 0)
        subgraph, data = model.subgraphs[0], constants(model)
        self.input = int(subgraph.inputs[0])
        self.sample_shape: list[int] = subgraph.tensors[self.input].shape.tolist()[1:]
        self.operators = [lower(model, operator) for operator in subgraph.operators]
        # A closing SOFTMAX is left to the loss.
        self.classes: int = self.operators.pop().shape[-1] if self.operators[-1].name == "SOFTMAX" else 0
        # Tensor index -> the operator that reads it and its values, for each constant that trains.
        self.parameters = {
            index: (op.name, data[index].copy())
            for op in self.operators
            for index in op.inputs
            if index in data and data[index].dtype == np.float32 and (op.name in LAYERS or data[index].size > 1)
        }
        self.literals = {-1: None} | {i: values.tolist() for i, values in data.items() if i not in self.parameters}

    def evaluate(self, operators: Operators, weights: dict[int, Any], x: Any) -> Any:
        values = {**self.literals, **weights, self.input: x}
        for op in self.operators:
            y = operators[op.name](op, *(values[index] for index in op.inputs))
            values[op.output] = y if op.activation == "NONE" else operators[op.activation](op, y)
        return values[self.operators[-1].output]

    def samples(self, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Seeded inputs, with class labels for a classifier and the inputs again for an autoencoder."""
        rng = np.random.default_rng(0)
        x = rng.random((count, *self.sample_shape), np.float32)
        return x, rng.integers(0, self.classes, count) if self.classes else x
