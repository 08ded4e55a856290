"""The errors that the command line shows as one line, with no traceback."""


class InputError(ValueError):
    """Bad input. The message names the cause and the way out. Exit status 2."""


class RunError(RuntimeError):
    """The input was fine but the work failed: a download, a loss that turned NaN. Exit status 1."""
