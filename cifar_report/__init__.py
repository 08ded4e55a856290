"""Train an image classifier, or evaluate any model's predictions, and read one offline report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from cifar_report.errors import InputError as InputError
    from cifar_report.runs import Run as Run
    from cifar_report.runs import load_run as load_run

# Each name is imported on first use, so that `--help` and the metrics never wait for TensorFlow.
_HOMES = {
    "InputError": "errors",
    "Run": "runs",
    "load_run": "runs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
