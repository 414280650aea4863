"""A training step of a model's own graph and weights in PyTorch, with channels last and fused Adam."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from graph import BATCH, LEARNING_RATE, Graph, Operators, Step


def conv(op: Any, x: Any, w: Any, b: Any) -> Any:
    x, stride = x.permute(0, 3, 1, 2), (op.strideH, op.strideW)
    h, v = (max((op.shape[1 + d] - 1) * stride[d] + w.shape[2 + d] - x.shape[2 + d], 0) for d in (0, 1))
    if h % 2 or v % 2:
        x, h, v = F.pad(x, (v // 2, v - v // 2, h // 2, h - h // 2)), 0, 0
    return F.conv2d(x, w, b, stride, (h // 2, v // 2), groups=x.shape[1] // w.shape[1]).permute(0, 2, 3, 1)


def pool(f: Callable[..., Any]) -> Callable[..., Any]:
    return lambda op, x: f(x.permute(0, 3, 1, 2), (op.filterHeight, op.filterWidth), (op.strideH, op.strideW)).permute(
        0, 2, 3, 1
    )


OPERATORS: Operators = {
    "CONV_2D": conv,
    "DEPTHWISE_CONV_2D": conv,
    "MAX_POOL_2D": pool(F.max_pool2d),
    "AVERAGE_POOL_2D": pool(F.avg_pool2d),
    "FULLY_CONNECTED": lambda op, x, w, b: F.linear(x.reshape(-1, *op.shape[1:-1], w.shape[1]), w, b),
    "BATCH_MATMUL": lambda op, a, b: (a.mT if op.adjX else a) @ (b.mT if op.adjY else b),
    "RESHAPE": lambda op, x, *_: x.reshape(-1, *op.shape[1:]),
    "TRANSPOSE": lambda op, x, p: x.permute(p),
    "MEAN": lambda op, x, axes: x.mean(axes, keepdim=bool(op.keepDims)),
    "ADD": lambda op, a, b: a + b,
    "SUB": lambda op, a, b: a - b,
    "MUL": lambda op, a, b: a * b,
    "NEG": lambda op, x: -x,
    "SQUARED_DIFFERENCE": lambda op, a, b: (a - b).square(),
    "RSQRT": lambda op, x: x.rsqrt(),
    "SOFTMAX": lambda op, x: x.softmax(-1),
    "GELU": lambda op, x: F.gelu(x),
    "RELU": lambda op, x: x.relu_(),
    "RELU6": lambda op, x: F.relu6(x, inplace=True),
}


def make_step(graph: Graph, threads: int, compiled: bool) -> Step:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    weights = {}
    for index, (reader, data) in graph.parameters.items():
        w = torch.from_numpy(data)
        if w.dim() == 4:
            w = w.permute((0, 3, 1, 2) if reader == "CONV_2D" else (3, 0, 1, 2))
            w = torch.empty(w.shape, memory_format=torch.channels_last).copy_(w)
        weights[index] = w.requires_grad_()
    optimizer = torch.optim.Adam(weights.values(), LEARNING_RATE, fused=True)
    inputs, targets = map(torch.from_numpy, graph.samples(BATCH))

    def loss(x: Any, y: Any) -> Any:
        return (F.cross_entropy if graph.classes else F.mse_loss)(graph.evaluate(OPERATORS, weights, x), y)

    run = loss
    if compiled:
        torch.compiler.reset()  # forget the previous model
        run = torch.compile(loss, fullgraph=True)

    def step() -> float:
        optimizer.zero_grad()
        value = run(inputs, targets)
        value.backward()
        optimizer.step()
        return float(value.item())

    return step
