"""The plain data that goes in and out."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

FilePath: TypeAlias = str | os.PathLike[str]

Arrays: TypeAlias = ArrayLike | FilePath | Mapping[str, ArrayLike | FilePath]
"""Samples along the first axis, or their file; or those by the names of the model's inputs or outputs."""

Report: TypeAlias = dict[str, Any]
"""A command's JSON document, or a part of one."""


class Step(NamedTuple):
    """One update. Steps and epochs count from 1, and steps run on across epochs."""

    step: int
    epoch: int
    loss: float
    """Of the batch, before the update."""
    lr: float
