"""The workflow's two conversions: images to gray, labels to one-hot rows."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError


def to_grayscale(images: ArrayLike) -> NDArray[Any]:
    """Convert RGB images to gray, by OpenCV: 0.299 R + 0.587 G + 0.114 B.

    Parameters
    ----------
    images : array-like of shape (..., height, width, 3)
        One image or many, on any scale. Images with one channel are returned as they are.

    Returns
    -------
    ndarray of shape (..., height, width, 1)
        On the same scale: bytes for bytes, and otherwise float32.

    Examples
    --------
    >>> import numpy as np
    >>> from cifar_report import to_grayscale
    >>> red = np.array([[[255, 0, 0]]], np.uint8)
    >>> to_grayscale(red).tolist()
    [[[76]]]
    """
    rgb = np.asarray(images)
    if rgb.ndim < 3 or rgb.shape[-1] not in (1, 3) or rgb.dtype.kind not in "uif":
        raise InputError(f"Images must be numbers of shape (..., height, width, 3); got {rgb.dtype} {rgb.shape}.")
    if rgb.shape[-1] == 1 or not rgb.size:
        return rgb[..., :1]
    rows = np.ascontiguousarray(rgb, None if rgb.dtype == np.uint8 else np.float32).reshape(-1, *rgb.shape[-2:])
    return np.asarray(cv2.cvtColor(rows, cv2.COLOR_RGB2GRAY)).reshape(*rgb.shape[:-1], 1)


def one_hot(labels: ArrayLike, classes: int | Sequence[str] | Sequence[int] | None = None) -> NDArray[np.float32]:
    """Turn labels into rows with a single 1, by scikit-learn's OneHotEncoder.

    Parameters
    ----------
    labels : array-like of shape (n,) or (n, 1)
        Class names or whole numbers. Beside a list of names, numbers are positions in it, from 0.
    classes : int or sequence of str or int, optional
        The number of classes, or their list. By default the labels that occur, sorted.

    Returns
    -------
    ndarray of shape (n, number of classes)
        Zeros and ones, as float32.

    Examples
    --------
    >>> from cifar_report import one_hot
    >>> one_hot([2, 0], 3).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    >>> one_hot(["dog"], ["cat", "dog"]).tolist()
    [[0.0, 1.0]]
    """
    from sklearn.preprocessing import OneHotEncoder

    column = np.asarray(labels)
    if column.ndim == 0 or column.size != len(column):
        raise InputError(f"Labels must have the shape (n,) or (n, 1); got {column.shape}.")
    categories: Any = "auto"
    if classes is not None:
        listed = list(range(classes) if isinstance(classes, int) else classes)
        are_positions = column.dtype.kind in "iu" and all(isinstance(name, str) for name in listed)
        categories = [list(range(len(listed))) if are_positions else listed]
    encoder = OneHotEncoder(categories=categories, sparse_output=False, dtype=np.float32)
    try:
        return encoder.fit_transform(column.reshape(-1, 1))
    except ValueError as error:
        raise InputError(f"The labels do not fit the classes ({error}). List every class, once.") from error
