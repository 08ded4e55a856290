"""The workflow's two conversions: images to gray, labels to one-hot rows."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError


def to_grayscale(images: Any) -> NDArray[Any]:
    """RGB (..., height, width, 3) to gray (..., height, width, 1), by OpenCV: 0.299 R + 0.587 G + 0.114 B.

    >>> to_grayscale(np.array([[[255, 0, 0]]], np.uint8)).item()
    76
    """
    rgb = np.asarray(images)
    if rgb.ndim < 3 or rgb.shape[-1] not in (1, 3) or rgb.dtype.kind not in "uif":
        raise InputError(f"Images must be numbers of shape (..., height, width, 3); got {rgb.dtype} {rgb.shape}.")
    if rgb.shape[-1] == 1 or not rgb.size:
        return rgb[..., :1]
    rows = np.ascontiguousarray(rgb, None if rgb.dtype == np.uint8 else np.float32).reshape(-1, *rgb.shape[-2:])
    return np.asarray(cv2.cvtColor(rows, cv2.COLOR_RGB2GRAY)).reshape(*rgb.shape[:-1], 1)


def one_hot(labels: Any, classes: int | Sequence[Any] | None = None) -> NDArray[np.float32]:
    """(n,) or (n, 1) labels as (n, classes) rows, by scikit-learn's OneHotEncoder.

    `classes` is their number or their list; without it, the labels that occur, sorted.

    >>> one_hot([2, 0], 3).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    from sklearn.preprocessing import OneHotEncoder

    column = np.asarray(labels)
    if column.ndim == 0 or column.size != len(column):
        raise InputError(f"Labels must have the shape (n,) or (n, 1); got {column.shape}.")
    categories: Any = "auto" if classes is None else [list(range(classes) if isinstance(classes, int) else classes)]
    if categories != "auto" and column.dtype.kind in "iu" and isinstance(categories[0][0], str):
        categories = [list(range(len(categories[0])))]  # positions in a list of names, as `load_data` gives them
    encoder = OneHotEncoder(categories=categories, sparse_output=False, dtype=np.float32)
    return encoder.fit_transform(column.reshape(-1, 1))
