"""Runs a model in LiteRT, for the other scripts."""

from pathlib import Path

import numpy as np


def litert_outputs(model: Path, *inputs: np.ndarray) -> np.ndarray:
    """The first output for each sample, of a model with a batch of 1. Each sample starts from the first state."""
    from ai_edge_litert.interpreter import Interpreter  # steps that only convert run without it

    interpreter = Interpreter(str(model))
    interpreter.allocate_tensors()
    ports, result = interpreter.get_input_details(), interpreter.get_output_details()[0]
    outputs = []
    for sample in zip(*inputs, strict=True):
        interpreter.reset_all_variables()
        for port, array in zip(ports, sample, strict=True):
            interpreter.set_tensor(port["index"], array.reshape(port["shape"]).astype(port["dtype"]))
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(result["index"]))
    return np.concatenate(outputs)
