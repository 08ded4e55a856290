"""The errors that the command line shows as one line, with no traceback."""

from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and the way out. Exit status 2."""


class RunError(RuntimeError):
    """The input was fine but the work failed: a download, a loss that turned NaN. Exit status 1."""


class RequirementError(Exception):
    """A rule given with `--require` does not hold. The run and its report are written. Exit status 3."""

    def __init__(self, message: str, result: Any) -> None:
        super().__init__(message)
        self.result = result  # the Run or Comparison
