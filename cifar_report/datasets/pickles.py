"""Reads a pickled dictionary of arrays, and nothing that could run code."""

import io
import pickle
from typing import Any

import numpy as np


class _ArraysOnly(pickle.Unpickler):
    """Allows just the names that NumPy's own pickles of arrays refer to."""

    _ALLOWED = frozenset(
        [
            "numpy.ndarray",
            "numpy.dtype",
            "numpy._core.multiarray._reconstruct",
            "numpy._core.multiarray.scalar",
            "numpy._core.numeric._frombuffer",
            "_codecs.encode",
        ]
    )

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if f"{module}.{name}" not in self._ALLOWED:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, and only arrays are allowed")
        if name == "dtype":
            return _plain_dtype
        return _Array if name == "ndarray" else super().find_class(module, name)


class _Array(np.ndarray):
    """An array that a pickle can fill with bytes, but not lay over memory of its choosing."""

    def __new__(cls, *arguments: Any) -> "_Array":
        raise pickle.UnpicklingError("it builds an array in a way that NumPy's own pickles never do")


def _plain_dtype(*arguments: Any) -> np.dtype[Any]:
    dtype = np.dtype(arguments[0], copy=True)
    if dtype.kind not in "iufSU":
        raise pickle.UnpicklingError(f"it holds an array of {dtype}, and only numbers and text are allowed")
    return dtype


def unpickle_arrays(content: bytes) -> dict[str, Any]:
    loaded = _ArraysOnly(io.BytesIO(content), encoding="bytes").load()
    return {key.decode() if isinstance(key, bytes) else key: value for key, value in loaded.items()}
