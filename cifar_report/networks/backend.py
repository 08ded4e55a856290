"""Imports TensorFlow quietly and with its fast CPU kernels on. Other modules take `tf` and `keras` from here."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from archspec.cpu.detect import detected_info

from cifar_report.errors import InputError, RunError
from cifar_report.keywords import option

__all__ = ["device_name", "explaining_memory", "keras", "precision", "silenced_stderr", "tf", "training_precision"]


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """TensorFlow's start-up notices come from C++, past every setting."""
    sys.stderr.flush()
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(terminal, 2)
            os.close(terminal)


def _load_failure(error: Exception) -> RunError:
    lines = str(error).strip().splitlines()
    cure = "In a new virtual environment, run in the project's folder: pip install ."
    if sys.platform == "win32" and "DLL" in str(error):
        cure = "Install Microsoft's Visual C++ Redistributable, and try again."
    return RunError(f"TensorFlow did not load ({type(error).__name__}: {lines[0][:200] if lines else ''}). {cure}")


# These are read during the import, so a process that already has TensorFlow keeps its own.
if "tensorflow" not in sys.modules:
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"

try:
    with silenced_stderr():
        import keras
        import tensorflow as tf

        _GPUS = tf.config.list_physical_devices("GPU")
except Exception as error:  # libraries that do not fit together raise anything from AttributeError to OSError
    raise _load_failure(error) from error

if keras.backend.backend() != "tensorflow":
    raise RunError(f"Keras is running on {keras.backend.backend()}. Start Python with KERAS_BACKEND=tensorflow.")

for _gpu in _GPUS:
    with suppress(RuntimeError):  # the user's own code has started the GPU already
        tf.config.experimental.set_memory_growth(_gpu, True)


def device_name() -> str:
    return tf.config.experimental.get_device_details(_GPUS[0]).get("device_name", "GPU") if _GPUS else "CPU"


def training_precision() -> str:
    """bfloat16 on processors that compute in it natively. Saved models are float32 either way."""
    chosen = os.environ.get("CIFAR_REPORT_PRECISION")
    if chosen not in (None, "", "float32"):
        raise InputError(f"CIFAR_REPORT_PRECISION can only be float32; it is {chosen!r}. Unset it.")
    is_held_back = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in ("SSE41", "AVX", "AVX2", "AVX2_VNNI")
    if chosen or _GPUS or is_held_back or os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "1":
        return "float32"
    return "mixed_bfloat16" if "avx512_bf16" in detected_info().features else "float32"


@contextmanager
def precision(policy: str) -> Iterator[None]:
    """Layers made inside compute in this precision."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


@contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        on_cpu = " To use the CPU, set CUDA_VISIBLE_DEVICES=-1." if _GPUS else ""
        raise RunError(
            f"The {'GPU' if _GPUS else 'computer'} ran out of memory. Close other programs that use it, or train "
            f"with a smaller {option('batch_size')} or {option('image_size')}.{on_cpu}"
        ) from error
