"""Random changes to training images, on plain arrays."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.recipe.schema import Augmentation

_FILLS = {"nearest": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT_101, "black": cv2.BORDER_CONSTANT}


def augment(
    images: ArrayLike,
    *,
    seed: int | np.random.Generator | None = None,
    **changes: bool | float | str | tuple[float, float],
) -> NDArray[np.uint8 | np.float32]:
    """A randomly changed copy of some images.

    Parameters
    ----------
    images : array of shape (n, height, width, 1 or 3)
        Bytes, or floats from 0 to 1.
    seed : int, numpy.random.Generator or None, default None
        The same seed gives the same changes.
    **changes
        The keywords of `Augmentation`: `flip`, `vertical_flip`, `shift`, `rotation`, `zoom`, `brightness` and `fill`.

    Returns
    -------
    ndarray
        Of the same shape: bytes for bytes, and float32 otherwise.

    Examples
    --------
    >>> augment(np.zeros((4, 32, 32, 3), np.uint8), flip=True, rotation=45, seed=0).shape
    (4, 32, 32, 3)
    """
    batch = np.asarray(images)
    augmentation = Augmentation(**changes)  # type: ignore[arg-type]  # it checks them
    if batch.ndim != 4 or batch.shape[3] not in (1, 3) or (batch.dtype != np.uint8 and batch.dtype.kind != "f"):
        raise InputError(f"Images must be bytes or floats of shape (n, height, width, 1 or 3); got {batch.shape}.")
    random = np.random.default_rng(seed)
    copy = np.array(batch, np.uint8 if batch.dtype == np.uint8 else np.float32, order="C")
    return change_images(copy, augmentation, random, random.random(len(batch)) < 0.5)


def change_images(
    images: NDArray[Any], how: Augmentation, random: np.random.Generator, mirrored: NDArray[np.bool_]
) -> NDArray[Any]:
    """May write to `images`. Those marked `mirrored` are the ones that `flip` applies to."""
    if how == Augmentation():
        return images
    count, height, width, _ = images.shape
    if how.flip and mirrored.any():
        rows = images[mirrored].reshape(-1, *images.shape[2:])
        images[mirrored] = np.asarray(cv2.flip(rows, 1)).reshape(-1, *images.shape[1:])
    if how.vertical_flip:
        chosen = random.random(count) < 0.5
        images[chosen] = images[chosen, ::-1]
    if how.shift or how.rotation or how.zoom:
        # Nearest-pixel lookup is exact for shifts, and several times faster.
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if how.rotation or how.zoom else cv2.INTER_NEAREST)
        moved = np.empty_like(images)
        for image, matrix, target in zip(images, _movements(how, random, count, width, height), moved, strict=True):
            cv2.warpAffine(image, matrix, (width, height), target, flags, _FILLS[how.fill])
        images = moved
    if tuple(how.brightness) != (1, 1):
        factors = random.uniform(*how.brightness, (count, 1, 1, 1)).astype(np.float32)
        if images.dtype == np.uint8:
            return np.minimum(images * factors + 0.5, 255).astype(np.uint8)
        white = 1 if images.max(initial=0) <= 1 else 255
        return np.minimum(np.multiply(images, factors, out=images), white, out=images)
    return images


def _movements(how: Augmentation, random: np.random.Generator, count: int, width: int, height: int) -> NDArray[Any]:
    """For each image, the 2×3 matrix from a new pixel's place to its old one."""
    angle = np.radians(random.uniform(-how.rotation, how.rotation, count))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).transpose(2, 0, 1)
    linear = turn * random.uniform(1 - how.zoom, 1 + how.zoom, (count, 1, 2))
    centre, reach = (
        np.array([width - 1, height - 1]) / 2,
        np.rint(how.shift * np.array([width, height])).astype(int),
    )
    offset = centre - linear @ centre + random.integers(-reach, reach + 1, (count, 2))
    return np.concatenate([linear, offset[..., None]], axis=2)
