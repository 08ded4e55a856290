"""Data sets that are already arrays: the user's own, an .npz file, and the built-in digits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.dataset import MAX_DATA_BYTES, Dataset
from cifar_report.datasets.images import Pixels
from cifar_report.errors import InputError
from cifar_report.labels.classes import class_list, positions
from cifar_report.labels.codes import encode
from cifar_report.labels.spelling import order_classes
from cifar_report.text import quote

_SPLITS = {"train": "train", "val": "validation", "test": "test"}  # by their names in x_train and its like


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
    names = None if classes is None else [str(each) for each in class_list(classes)]
    labels = {split: _label_names(arrays[f"y_{split}"], f"y_{split}", names) for split in present}
    names = order_classes(labels, names)
    splits = {}
    for split in present:
        images = as_pixels(arrays[f"x_{split}"], f"x_{split}")
        if len(images) != len(labels[split]):
            raise InputError(f"x_{split} has {len(images):,} images, but y_{split} has {len(labels[split]):,} labels.")
        splits[_SPLITS[split]] = images, positions(labels[split], names)
    return Dataset.from_splits(name, "Images given as arrays.", names, splits)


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


def _label_names(labels: Any, argument: str, classes: list[str] | None) -> list[str]:
    coded = encode(labels, argument)
    if (coded.codes < 0).any():
        raise InputError(f"{argument} has missing labels. Label those images, or leave them out.")
    names = [str(value) for value in coded.values]
    if classes is not None and not {names[code] for code in np.unique(coded.codes)} <= set(classes):
        names = [classes[v] if v in range(len(classes)) else str(v) for v in coded.values]  # positions in `classes`
    return [names[code] for code in coded.codes.tolist()]


def as_pixels(given: Any, argument: str) -> Pixels:
    """(n, height, width, 1 or 3) bytes, from any usual layout and scale."""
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
    if images.dtype == np.uint8:
        return np.ascontiguousarray(images)
    low, high = images.min(), images.max()
    if not 0 <= low <= high <= 255:
        raise InputError(f"{argument} runs from {low:.3g} to {high:.3g}. Give pixels from 0 to 255, or 0 to 1.")
    pixels = np.empty(images.shape, np.uint8)
    for start in range(0, len(images), 1024):
        pixels[start : start + 1024] = np.rint(images[start : start + 1024] * (255.0 if high <= 1 else 1.0))
    return pixels
