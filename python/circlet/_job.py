"""One run of a command: keywords and arrays in, events and results out."""

import ctypes
import json
import logging
import numbers
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Mapping
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import CircletWarning, usage_error
from ._library import ELEMENT_TYPES, CArray, CEvent, EventKind, library
from ._types import Report, Step

_ARRAY_KEYS = {"input", "target", "val_input", "val_target", "anchors"}
_SIGNAL_SECONDS = 0.05  # Python sees Ctrl-C only between calls
_logger = logging.getLogger("circlet")


class HeldModel:
    """Owns a circlet_model."""

    def __init__(self, handle: c_void_p) -> None:
        self._handle = handle
        weakref.finalize(self, library.circlet_model_free, handle).atexit = False


def encoded(key: str, value: Any) -> bytes:
    """A value as the command line has it."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return b",".join(encoded(key, item) for item in value)
    if isinstance(value, bool | np.bool_):
        return b"true" if value else b"false"
    if isinstance(value, numbers.Real):
        return str(value if isinstance(value, numbers.Integral) else float(value)).encode()
    if not isinstance(value, str | os.PathLike):
        raise usage_error(f"{key} expects a number, text or a path, found a {type(value).__name__}")
    text = os.fsencode(value)
    if b"\0" in text:
        raise usage_error(f"{key} holds a NUL character")
    return text


def _numbers(key: str, value: Any) -> NDArray[Any]:
    """Copies only what is not laid out as C has it."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise usage_error(f"{key} is no array: {error}") from None
    if array.dtype.name not in ELEMENT_TYPES:
        raise usage_error(f"{key} expects real numbers, found {array.dtype}; classes are numbers, named by class_names")
    return np.asarray(array, array.dtype.name, order="C")


def _warn(message: str) -> None:
    """Blames the line that called the module."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CircletWarning, stacklevel=level)


def _free(handle: c_void_p, lock: threading.Lock, lent: list[NDArray[Any]]) -> None:
    with lock:  # at exit, a daemon thread may still be waiting for an event
        library.circlet_job_free(handle)
        handle.value = None
    lent.clear()


class Job:
    """Owns a circlet_job. Closing it stops the run, and waits for that."""

    def __init__(
        self, command: str, model: HeldModel | None, x: Any, y: Any, settings: Mapping[str, Any], keeps_output: bool
    ) -> None:
        self._handle, self._lock, self._lent = c_void_p(), threading.Lock(), list[NDArray[Any]]()
        library.circlet_job_new(encoded("command", command), model._handle if model else None, byref(self._handle))
        self.close = weakref.finalize(self, _free, self._handle, self._lock, self._lent)
        for key, value in (("input", x), ("target", y), *settings.items()):
            self._set(key.removesuffix("_"), value)
        if keeps_output:
            library.circlet_job_keep_output(self._handle)

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _require_open(self) -> None:
        if not self._handle:
            raise usage_error("the run has been closed")

    def _set(self, key: str, value: Any, name: str | None = None) -> None:
        c_key = encoded("a key", key)
        if value is None:
            return
        if isinstance(value, Mapping) and name is None:
            for item_name, item in value.items():
                self._set(key, item, str(item_name))
        elif isinstance(value, HeldModel):
            library.circlet_job_set_model(self._handle, c_key, value._handle)
        elif key in _ARRAY_KEYS and not isinstance(value, str | os.PathLike):
            self._lend(c_key, _numbers(key, value), None if name is None else encoded(key, name))
        elif name is not None:
            library.circlet_job_set(self._handle, c_key, encoded(key, name) + b"=" + encoded(key, value))
        elif isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim == 1):
            items = [encoded(key, item) for item in value]
            library.circlet_job_set_list(self._handle, c_key, (c_char_p * len(items))(*items), len(items))
        elif isinstance(value, np.ndarray) and value.ndim > 1:
            raise usage_error(f"{key} takes no array; give samples as x and y, or as val_input and val_target")
        else:
            library.circlet_job_set(self._handle, c_key, encoded(key, value))

    def _lend(self, key: bytes, array: NDArray[Any], name: bytes | None) -> None:
        self._lent.append(array)
        shape = (c_int64 * array.ndim)(*array.shape)
        view = CArray(name, array.ctypes.data, ELEMENT_TYPES.index(array.dtype.name), array.ndim, shape)
        library.circlet_job_set_array(self._handle, key, byref(view))

    def advance(self, by_step: bool = False, on_epoch: Callable[[Report], object] | None = None) -> Step | None:
        """Runs to the next step if asked to, or else to the end, which gives None."""
        wanted = EventKind.WARNING
        wanted |= EventKind.STEP if by_step else 0
        wanted |= EventKind.EPOCH if on_epoch else 0
        wanted |= EventKind.PROGRESS if _logger.isEnabledFor(logging.INFO) else 0
        pointer = POINTER(CEvent)()
        while True:
            with self._lock:
                self._require_open()
                library.circlet_job_next(self._handle, wanted, _SIGNAL_SECONDS, byref(pointer))
                event = pointer.contents
                kind, text = event.kind, event.text.decode(errors="replace")
                step = Step(event.step, event.epoch, event.loss, event.learning_rate)
            if kind == EventKind.END:
                return None
            if kind == EventKind.STEP:
                return step
            if kind == EventKind.EPOCH and on_epoch:
                on_epoch(json.loads(text))
            elif kind == EventKind.WARNING:
                _warn(text)
            elif kind == EventKind.PROGRESS:
                _logger.info("%s", text)

    def text(self) -> str:
        report = c_char_p()
        library.circlet_job_report(self._handle, byref(report))
        return (report.value or b"").decode(errors="replace")

    def report(self) -> Report:
        return dict(json.loads(self.text()))

    def model(self) -> c_void_p:
        handle = c_void_p()
        with self._lock:
            self._require_open()
            library.circlet_job_model(self._handle, byref(handle))
        return handle

    def arrays(self) -> dict[str, NDArray[Any]]:
        views, count = POINTER(CArray)(), c_size_t()
        library.circlet_job_arrays(self._handle, byref(views), byref(count))
        arrays: dict[str, NDArray[Any]] = {}
        for position, view in enumerate(views[: count.value]):
            array = np.empty(view.shape[: view.rank], ELEMENT_TYPES[view.type])
            ctypes.memmove(array.ctypes.data, view.data, array.nbytes)
            name = view.name.decode(errors="replace")
            arrays[name if name and name not in arrays else f"{name}:{position}"] = array
        return arrays
