"""The formats of `export`, and what each needs."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

from cifar_report.errors import InputError


class Format(NamedTuple):
    title: str
    file: str
    runtime: str  # the package that runs it, as pip names it
    module: str  # ours, with `convert` and `shrink`
    libraries: tuple[str, ...]
    cure: str  # if one of those is missing

    def check_libraries(self) -> None:
        if missing := [name for name in self.libraries if find_spec(name) is None]:
            raise InputError(f"Export to {self.title} needs {' and '.join(missing)}. {self.cure}")

    def converter(self) -> ModuleType:
        return import_module(f"cifar_report.exporting.{self.module}")


FORMATS = {
    "litert": Format(
        title="LiteRT",
        file="model.tflite",
        runtime="ai-edge-litert",
        module="to_litert",
        libraries=("ai_edge_litert",),
        cure="Run: pip install ai-edge-litert",
    ),
    "onnx": Format(
        title="ONNX",
        file="model.onnx",
        runtime="onnxruntime",
        module="to_onnx",
        libraries=("tf2onnx", "onnxruntime"),
        cure='For the onnx extra, run in the project\'s folder: pip install ".[onnx]"',
    ),
}


@contextmanager
def quietly() -> Iterator[None]:
    """Converters and runtimes print, log and warn, from Python and from C++."""
    from cifar_report.networks.backend import silenced_stderr

    disabled_before = logging.root.manager.disable
    handlers_before = list(logging.root.handlers)
    logging.disable()
    sink = io.StringIO()
    try:
        with silenced_stderr(), redirect_stdout(sink), redirect_stderr(sink), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled_before)
        logging.root.handlers[:] = handlers_before  # absl adds one of its own when it first logs
