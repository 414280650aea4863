"""<circlet/circlet_c.h>, declared for ctypes. A call releases the interpreter's lock, and a bad status raises Error."""

import ctypes
import enum
import json
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_uint, c_void_p
from typing import Any

from _circlet import FOLDER

from ._errors import Error

# By circlet_type.
ELEMENT_TYPES = "float32 float64 float16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool".split()  # noqa: SIM905


class EventKind(enum.IntFlag):
    STEP = 1
    EPOCH = 2
    WARNING = 4
    PROGRESS = 8
    TIMEOUT = 16
    END = 32


class CError(ctypes.Structure):
    _fields_ = [("code", c_char_p), ("message", c_char_p), ("hint", c_char_p), ("json", c_char_p)]


class CArray(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("data", c_void_p),
        ("type", c_int32),
        ("rank", c_int32),
        ("shape", POINTER(c_int64)),
    ]


class CEvent(ctypes.Structure):
    _fields_ = [
        ("kind", c_int32),
        ("epoch", c_int32),
        ("step", c_int64),
        ("loss", c_double),
        ("learning_rate", c_double),
        ("text", c_char_p),
    ]


library = ctypes.CDLL(os.path.join(FOLDER, "libcirclet_c.so.0"))


def _check(status: Any, *_: Any) -> Any:
    if status != 0:
        raise Error(json.loads(library.circlet_last_error().contents.json))


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(library, f"circlet_{name}")
    function.restype, function.argtypes = result, arguments
    if result is _status:
        function.errcheck = _check


_status, _handle = c_int, c_void_p
_declare("version", c_char_p)
_declare("last_error", POINTER(CError))
_declare("model_load", _status, c_char_p, POINTER(_handle))
_declare("model_from_bytes", _status, c_char_p, c_size_t, POINTER(_handle))
_declare("model_bytes", c_void_p, _handle, POINTER(c_size_t))
_declare("model_free", None, _handle)
_declare("job_new", _status, c_char_p, _handle, POINTER(_handle))
_declare("job_free", None, _handle)
_declare("job_set", _status, _handle, c_char_p, c_char_p)
_declare("job_set_list", _status, _handle, c_char_p, POINTER(c_char_p), c_size_t)
_declare("job_set_array", _status, _handle, c_char_p, POINTER(CArray))
_declare("job_set_model", _status, _handle, c_char_p, _handle)
_declare("job_keep_output", _status, _handle)
_declare("job_next", _status, _handle, c_uint, c_double, POINTER(POINTER(CEvent)))
_declare("job_report", _status, _handle, POINTER(c_char_p))
_declare("job_model", _status, _handle, POINTER(_handle))
_declare("job_arrays", _status, _handle, POINTER(POINTER(CArray)), POINTER(c_size_t))
