"""Failures and warnings."""

from ._types import Report


class Error(Exception):
    """A faulty model, bad data or settings, a budget that cannot be met, or a file that cannot be used.

    Attributes:
        code: Stable, such as "over-budget" or "usage". The manual lists them under diagnostics.
        hint: What to do about it.
        details: The "error" of the command's JSON document, with such keys as "least_bytes".
    """

    def __init__(self, details: Report) -> None:
        super().__init__(details)
        self.code: str = details["code"]
        self.hint: str = details["hint"]
        self.details = details

    def __str__(self) -> str:
        return str(self.details["message"])


class CircletWarning(UserWarning):
    """What the program would print as a warning."""


def usage_error(message: str) -> Error:
    return Error({"severity": "error", "code": "usage", "message": message, "hint": "See help(circlet.Model)."})
