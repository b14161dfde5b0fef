"""The daemon's errors and warnings as Python's."""

from __future__ import annotations

import inspect
import os
import warnings


def _at(file: str | None, line: int | None, text: str) -> str:
    return f"{file}:{line}: {text}" if file and line else f"{file}: {text}" if file else text


class Error(Exception):
    """A request failed. `status` is the reply's, or None if there was none; `file` and `line` may be None."""

    def __init__(
        self, detail: str, status: int | None = None, file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(detail)
        self.detail, self.status, self.file, self.line = detail, status, file, line

    def __str__(self) -> str:
        return _at(self.file, self.line, self.detail)


class XraydWarning(UserWarning):
    """A geometry was repaired, or an answer may mislead. `kind` is the API's word for it."""

    def __init__(
        self, message: str, kind: str = "", file: str | None = None, line: int | None = None, count: int = 1
    ) -> None:
        super().__init__(message)
        self.message, self.kind, self.file, self.line, self.count = message, kind, file, line, count

    def __str__(self) -> str:
        return _at(self.file, self.line, self.message) + (f" ({self.count} times)" if self.count > 1 else "")


def warn(warning: XraydWarning) -> None:
    """Issues it from the user's line, however deep in this package the call is."""
    level, frame = 1, inspect.currentframe()
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)


Error.__module__ = XraydWarning.__module__ = "xrayd"  # as tracebacks name them
