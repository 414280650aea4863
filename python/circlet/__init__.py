"""Inspect, plan, train and export .tflite and .circle models.

    model = circlet.load("model.tflite")
    result = model.train(x, y, epochs=3, on_epoch=print)
    result.model.export(x, quantize="int8").save("int8.tflite")

Every flag of a command is a keyword of its method, with `_` for `-`: see `circlet COMMAND --help`.
"""

from ._errors import CircletWarning, Error
from ._library import library as _library
from ._model import Model, Result, Training, load, new, run
from ._types import Arrays, Report, Step

__all__ = ["Arrays", "CircletWarning", "Error", "Model", "Report", "Result", "Step", "Training", "load", "new", "run"]
__version__: str = _library.circlet_version().decode()
