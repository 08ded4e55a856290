"""Data sets that are already arrays: the user's own, an .npz file, and the built-in digits."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.array_labels import name_labels
from cifar_report.datasets.class_order import order_classes
from cifar_report.datasets.dataset import MAX_DATA_BYTES, Dataset
from cifar_report.datasets.images import Pixels, name_blank
from cifar_report.errors import InputError
from cifar_report.labels.classes import class_list, positions
from cifar_report.text import quote

_SPLITS = {"train": "train", "val": "validation", "test": "test"}  # by their names in x_train and its like
_UNIT_WHITE = 1.001  # rounding can leave white a little over 1


def load_digits() -> Dataset:
    from sklearn import datasets

    digits = datasets.load_digits()
    images = np.rint(digits.images * (255 / 16)).astype(np.uint8)[..., None]
    description = (
        "scikit-learn's 1,797 handwritten digits of 8×8 pixels (E. Alpaydin and C. Kaynak, 1998). Not CIFAR-10."
    )
    classes = [str(digit) for digit in digits.target_names]
    splits = {"train": (images, digits.target)}
    name = "Handwritten digits (scikit-learn)"
    return Dataset.from_splits(name, description, classes, splits, mirrors=False, built_in=True)


def read_npz(path: Path) -> Dataset:
    try:
        with np.load(path, allow_pickle=False) as stored:
            if sum(member.file_size for member in stored.zip.infolist()) > MAX_DATA_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_DATA_BYTES // 2**30} GB")
            arrays = {name.lower(): stored[name] for name in stored}
    except Exception as error:  # damaged bytes fail in many ways, within zipfile, zlib and NumPy
        cause = "it holds pickles, or is no .npz file" if "pickle" in str(error) else error
        raise InputError(f"{path} cannot be read: {cause}. Save plain arrays with numpy.savez.") from error
    return from_arrays(arrays, name=path.name)


def from_arrays(given: Any, classes: Sequence[str] | None = None, name: str = "your arrays") -> Dataset:
    """From (x, y), Keras's ((x_train, y_train), (x_test, y_test)), or a mapping with those names."""
    arrays = _by_name(given)
    if classes is None and "classes" in arrays:
        classes = list(arrays["classes"])
    for split in _SPLITS:
        if (f"x_{split}" in arrays) != (f"y_{split}" in arrays) or "x_train" not in arrays:
            raise InputError(f"{name} must have x_{split} and y_{split}; found {quote(arrays) or 'nothing'}.")
    present = [split for split in _SPLITS if f"x_{split}" in arrays]
    listed = None if classes is None else [str(each) for each in class_list(classes)]
    labels = name_labels({split: arrays[f"y_{split}"] for split in present}, listed)
    names = order_classes(labels, listed)
    pixels = _on_one_scale({f"x_{split}": _as_images(arrays[f"x_{split}"], f"x_{split}") for split in present})
    splits = {}
    for split, images in zip(present, pixels, strict=True):
        if len(images) != len(labels[split]):
            raise InputError(f"x_{split} has {len(images):,} images, but y_{split} has {len(labels[split]):,} labels.")
        splits[_SPLITS[split]] = images, positions(labels[split], names)
    dataset = Dataset.from_splits(name, "Images given as arrays.", names, splits)
    dataset.blank = name_blank(dataset.images, dataset.ids)
    return dataset


def _by_name(given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if isinstance(given, tuple | list) and len(given) in (2, 4):
        paired = all(isinstance(part, tuple | list) and len(part) == 2 for part in given)
        parts = [array for pair in given for array in pair] if paired else given
        return dict(zip(("x_train", "y_train", "x_test", "y_test"), parts, strict=False))
    raise InputError(
        f"data must be a name, a path, (x, y), or ((x_train, y_train), (x_test, y_test)); got {type(given).__name__}."
    )


def as_pixels(given: Any, argument: str) -> Pixels:
    """(n, height, width, 1 or 3) bytes, from any usual layout and scale."""
    return _on_one_scale({argument: _as_images(given, argument)})[0]


def _as_images(given: Any, argument: str) -> NDArray[Any]:
    try:
        images: NDArray[Any] = np.asarray(given)
    except ValueError as error:
        raise InputError(f"The images of {argument} differ in size. Resize them, or pass a folder.") from error
    shape = images.shape
    if images.ndim == 3:
        images = images[..., None]
    elif images.ndim == 4 and shape[1] in (1, 3) and shape[3] not in (1, 3):  # PyTorch's order
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[3] not in (1, 3) or not images.size or images.dtype.kind not in "buif":
        raise InputError(f"{argument} must be numbers of shape (n, height, width, 1 or 3); got {images.dtype} {shape}.")
    return images


def _on_one_scale(arrays: dict[str, NDArray[Any]]) -> list[Pixels]:
    """Bytes are as they are. All other arrays run to 255, or else all to 1."""
    others = {name: images for name, images in arrays.items() if images.dtype != np.uint8}
    lows = {name: float(images.min()) for name, images in others.items()}
    highs = {name: float(images.max()) for name, images in others.items()}
    for name in others:
        if not (math.isfinite(lows[name]) and math.isfinite(highs[name])):
            raise InputError(f"{name} has NaN or infinite pixels. Replace them with numbers.")
    low, high = min(lows.values(), default=0), max(highs.values(), default=0)
    if low < 0 or high > 255:
        black = float(min(0, math.floor(low)))
        shifted = f"(x + {-black})" if black else "x"
        raise InputError(
            f"The pixels of {' and '.join(others)} run from {low:g} to {high:g}, not from 0 to 255 or 0 to 1. "
            f"Scale all images alike, also any to predict later: {shifted} / {math.ceil(high) - black}"
        )
    if high > _UNIT_WHITE and (dark := [name for name in others if highs[name] <= _UNIT_WHITE]):
        raise InputError(
            f"The pixels of {' and '.join(dark)} run to 1, but those of another split to {high:g}. "
            "Give every split the same scale: 0 to 255, or 0 to 1."
        )
    return [_as_bytes(images, 255.0 if high <= _UNIT_WHITE else 1.0) for images in arrays.values()]


def _as_bytes(images: NDArray[Any], factor: float) -> Pixels:
    if images.dtype == np.uint8:
        return np.ascontiguousarray(images)
    pixels = np.empty(images.shape, np.uint8)
    for start in range(0, len(images), 1024):
        pixels[start : start + 1024] = np.rint(images[start : start + 1024] * factor)
    return pixels
