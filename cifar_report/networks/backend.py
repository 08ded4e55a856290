"""Imports TensorFlow quietly and with its fast CPU kernels on. Other modules take `tf` and `keras` from here."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from cifar_report.errors import InputError, RunError

__all__ = ["device_name", "keras", "precision", "tf", "training_precision"]


@contextmanager
def _held_back_stderr() -> Iterator[None]:
    """TensorFlow's start-up notices come from C++, past every setting. They are shown only on failure."""
    sys.stderr.flush()
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(terminal, held.read())
            raise
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


# These are read during the import, so a session that already has TensorFlow keeps its own.
if "tensorflow" not in sys.modules:
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"

try:
    with _held_back_stderr():
        import keras
        import tensorflow as tf

        _GPUS = tf.config.list_physical_devices("GPU")
except ImportError as error:
    raise RunError(f"This needs TensorFlow, which did not load ({error}). Run: pip install tensorflow") from error

if keras.backend.backend() != "tensorflow":
    raise RunError(f"Keras is running on {keras.backend.backend()}. Start Python with KERAS_BACKEND=tensorflow.")


def device_name() -> str:
    return tf.config.experimental.get_device_details(_GPUS[0]).get("device_name", "GPU") if _GPUS else "CPU"


def training_precision() -> str:
    """bfloat16 on processors that compute in it natively. Saved models are float32 either way."""
    chosen = os.environ.get("CIFAR_REPORT_PRECISION")
    if chosen not in (None, "", "float32"):
        raise InputError(f"CIFAR_REPORT_PRECISION can only be float32; it is {chosen!r}. Unset it.")
    native = np._core._multiarray_umath.__cpu_features__.get("AVX512BF16")  # type: ignore[attr-defined]
    fast = native and os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1" and not _GPUS
    return "mixed_bfloat16" if fast and not chosen else "float32"


@contextmanager
def precision(policy: str) -> Iterator[None]:
    """Layers made inside compute in this precision."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
