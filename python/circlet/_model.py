"""Models, and the commands as their methods."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import byref, c_size_t, c_void_p
from typing import Any, NamedTuple

from ._errors import usage_error
from ._job import HeldModel, Job, encoded
from ._library import library
from ._types import Arrays, FilePath, Report, Step


class Model(HeldModel):
    """A model in memory, from `load` or `new`. It never changes, so threads may share it.

    `x` and `y` stand for the flags --input and --target. Give other data by its flag, as in `data="pictures"`. Methods
    raise `Error`, and let other threads run meanwhile.

    Attributes:
        report: The JSON document of the command that made it, or None if it was loaded.
    """

    def __init__(self, handle: c_void_p, report: Report | None = None) -> None:
        super().__init__(handle)
        self.report = report

    def __bytes__(self) -> bytes:
        """Its file, as LiteRT's `model_content` takes it."""
        size = c_size_t()
        address = library.circlet_model_bytes(self._handle, byref(size))
        return bytes((ctypes.c_char * size.value).from_address(address))

    def __repr__(self) -> str:
        size = c_size_t()
        library.circlet_model_bytes(self._handle, byref(size))
        return f"<circlet.Model of {size.value:,} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (bytes(self),), {"report": self.report}

    def inspect(self, x: Arrays | None = None, **settings: Any) -> Report:
        """Describe its inputs, outputs, operators and costs. With `diff=other`, `x` is data to compare the two on."""
        return _report("inspect", self, x, None, settings)

    def validate(self, **settings: Any) -> Report:
        """List its faults, which are in the report and are not raised. The flag --for is `for_`."""
        return _report("validate", self, None, None, settings)

    def plan_memory(self, x: Arrays | None = None, y: Arrays | None = None, **settings: Any) -> Report:
        """Plan the memory that `train` uses under the same settings. It needs no data."""
        return _report("plan-memory", self, x, y, settings)

    def eval(self, x: Arrays | None = None, y: Arrays | None = None, **settings: Any) -> Report:
        """Measure its loss on data, and such figures as the accuracy."""
        return _report("eval", self, x, y, settings)

    def predict(self, x: Arrays | None = None, **settings: Any) -> Any:
        """Give its output as an array of the tensor's own type, or a dict of them by name if it has several.

        With `prompt`, `top`, `threshold`, `draw`, `keep_columns` or `o`, give the command's report instead: an
        answer's text, or classes and objects with their scores.
        """
        if any(settings.get(key) is not None for key in ("prompt", "top", "threshold", "draw", "keep_columns", "o")):
            return _report("predict", self, x, None, settings)
        with _json_job("predict", self, x, None, settings, keeps_output=True) as job:
            job.advance()
            arrays = job.arrays()
        return arrays.popitem()[1] if len(arrays) == 1 else arrays

    def train(
        self,
        x: Arrays | None = None,
        y: Arrays | None = None,
        *,
        on_epoch: Callable[[Report], object] | None = None,
        **settings: Any,
    ) -> Result:
        """Fine-tune a copy of it.

        `on_epoch` gets each epoch's entry of the report. An exception in it, like Ctrl-C, ends the run and is passed
        on, after the run has saved its `checkpoint`, if it has one.
        """
        with Training(self, x, y, on_epoch=on_epoch, **settings) as training:
            return training.finish()

    def export(self, x: Arrays | None = None, **settings: Any) -> Model:
        """Give a converted copy, as with `quantize="int8"` and samples for its ranges, or with `checkpoint`."""
        return _made("export", self, x, None, settings)

    def save(self, path: FilePath, **settings: Any) -> Report:
        """Write it, whole or not at all, in the form that the extension names, such as .tflite, .circle, .c or .npz.

        The settings and the report are those of the export command.
        """
        return _report("export", self, None, None, {**settings, "o": path})


class Result(NamedTuple):
    """A trained model, and the train command's JSON document."""

    model: Model
    report: Report


class Training:
    """`Model.train`, one step at a time: each `next` makes one update, and gives its `Step`.

        with circlet.Training(model, x, y, epochs=3) as training:
            for step in training:
                print(step.loss)
            result = training.finish()

    Leaving the block early stops the run, which then saves its `checkpoint`, if it has one. The arrays must not change
    until then.
    """

    def __init__(
        self,
        model: Model,
        x: Arrays | None = None,
        y: Arrays | None = None,
        *,
        on_epoch: Callable[[Report], object] | None = None,
        **settings: Any,
    ) -> None:
        self._job = _json_job("train", model, x, y, settings, keeps_output=True)
        self._on_epoch = on_epoch

    def __enter__(self) -> Training:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Training:
        return self

    def __next__(self) -> Step:
        step = self._job.advance(by_step=True, on_epoch=self._on_epoch)
        if step is None:
            raise StopIteration
        return step

    def model(self) -> Model:
        """Give a copy with the weights of the last step, to predict with, judge or save. The run can then go on."""
        return Model(self._job.model())

    def finish(self) -> Result:
        """Make the steps that are left, and give the result."""
        self._job.advance(on_epoch=self._on_epoch)
        report = self._job.report()
        return Result(Model(self._job.model(), report), report)

    def close(self) -> None:
        """Stop the run if it has not ended, and free its memory."""
        self._job.close()


def load(source: FilePath | bytes | bytearray | memoryview) -> Model:
    """Read a .tflite, .circle or .litertlm file, or its bytes. The file may change afterwards."""
    handle = c_void_p()
    if isinstance(source, bytes | bytearray | memoryview):
        content = bytes(source)
        library.circlet_model_from_bytes(content, len(content), byref(handle))
    else:
        library.circlet_model_load(encoded("the path", os.fspath(source)), byref(handle))
    return Model(handle)


def new(x: Arrays | None = None, y: Arrays | None = None, **settings: Any) -> Model:
    """Make an untrained model that suits the data."""
    return _made("new", None, x, y, settings)


def run(command: str, model: Model | FilePath | None = None, **settings: Any) -> str:
    """Run any command, and give what it prints: JSON, or another `format` such as "text" or "html".

    A path is not loaded first, so this also validates a damaged file, or a folder.
    """
    held = model if isinstance(model, Model) else None
    with Job(command, held, None, None, settings if held else {"model": model, **settings}, keeps_output=False) as job:
        job.advance()
        return job.text()


def _json_job(command: str, model: Model | None, x: Any, y: Any, settings: Report, keeps_output: bool) -> Job:
    if settings.get("format") not in (None, "json") or settings.get("json") is False:
        raise usage_error("this gives its report as a dict; circlet.run() gives the other formats")
    return Job(command, model, x, y, settings, keeps_output)


def _report(command: str, model: Model, x: Any, y: Any, settings: Report) -> Report:
    with _json_job(command, model, x, y, settings, keeps_output=False) as job:
        job.advance()
        return job.report()


def _made(command: str, model: Model | None, x: Any, y: Any, settings: Report) -> Model:
    with _json_job(command, model, x, y, settings, keeps_output=True) as job:
        job.advance()
        return Model(job.model(), job.report())
