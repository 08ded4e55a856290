"""The errors that the command line shows as one line, with no traceback."""

from typing import Generic, TypeVar

Result = TypeVar("Result")


class InputError(ValueError):
    """Bad input. The message names the cause and the way out. A command exits with status 2.

    Examples
    --------
    >>> import cifar_report
    >>> cifar_report.run("digits", epochs=0)
    Traceback (most recent call last):
    cifar_report.errors.InputError: epochs= must be a whole number from 1 to 10,000; got 0.
    """


class RunError(RuntimeError):
    """The input was fine but the work failed, as when a download breaks. A command exits with status 1.

    Examples
    --------
    >>> import cifar_report
    >>> try:
    ...     data = cifar_report.load_data()
    ... except cifar_report.RunError:  # CIFAR-10 could not be downloaded
    ...     data = cifar_report.load_data("digits")
    """


class DivergedError(RunError):
    """Training gave NaN, and would do so again if it were resumed."""


class RequirementError(Exception, Generic[Result]):
    """A rule in `require`, or `fail_if_worse`, does not hold. A command exits with status 3.

    Parameters
    ----------
    message : str
        Which rules failed, and the values found.
    result : Run or Comparison
        The finished work, which is saved with its report all the same. It is kept as the attribute `result`.

    Examples
    --------
    >>> import cifar_report
    >>> try:
    ...     cifar_report.evaluate(["cat", "cat"], truth=["cat", "dog"], require=["accuracy>=0.9"], verbose=False)
    ... except cifar_report.RequirementError as error:
    ...     print(error, error.result.accuracy)
    Not met: accuracy>=0.9 (it is 0.5) 0.5
    """

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result
