"""Reads Debian's dataset-fashion-mnist, for the other scripts."""

import gzip
from pathlib import Path

import numpy as np

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def read_fashion_mnist(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images of "train" or "t10k" as bytes, [N, 28, 28], and their labels."""

    def read(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress((FOLDER / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
