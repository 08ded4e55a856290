"""Reads many image files, and fits any image to a square. Training and `predict` both come through here."""

import hashlib
import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.datasets.archives import Member, read_members
from cifar_report.datasets.image_files import Picture, decode, describe_problem
from cifar_report.datasets.preprocessing import Fit, Preprocessing
from cifar_report.datasets.tones import Tones, measure_tones, render
from cifar_report.datasets.trees import Tree
from cifar_report.text import quote

Pixels = NDArray[np.uint8]
Files: TypeAlias = Sequence[Any] | NDArray[Any]  # paths, or members of one archive

THUMBNAIL_SIZE = 128
# Every data set is first read whole at this size, so that neither the image size nor the fit changes its splits.
BASE_SIZE = 32
_BYTES_IN_A_BATCH = 2**24


class Decoded(NamedTuple):
    images: Pixels  # black where a file is broken
    sides: NDArray[np.intp]  # each file's shorter side
    digests: NDArray[np.uint64]  # only at BASE_SIZE
    tones: dict[int, Tones]  # only at BASE_SIZE: position → tones, for files with over 8 bits or transparency
    problems: dict[int, str]  # position → why that file could not be read

    @classmethod
    def empty(cls, count: int, size: int) -> "Decoded":
        images = np.zeros((count, size, size, 3), np.uint8)
        return cls(images, np.zeros(count, np.intp), np.zeros(count, np.uint64), {}, {})


def find_images(folder: Path) -> list[str]:
    """The image files at any depth, as sorted relative paths. Linked folders are followed, once each."""
    return Tree(folder).images


def fit_image(image: Pixels, size: int, fit: Fit) -> Pixels:
    """Resize the whole image to a square, or else its central square."""
    if fit == "crop":
        height, width = image.shape[:2]
        side = min(height, width)
        image = image[(height - side) // 2 :, (width - side) // 2 :][:side, :side]
    if image.shape[:2] == (size, size):
        return image
    shrinks_much = max(image.shape[:2]) >= 1.5 * size
    method = cv2.INTER_AREA if shrinks_much else cv2.INTER_CUBIC  # averaging would blur a slight reduction
    return np.asarray(cv2.resize(image, (size, size), interpolation=method), np.uint8).reshape(size, size, -1)


def fit_images(images: NDArray[Any], size: int, fit: Fit = "whole") -> Pixels:
    """Gray or RGB images as RGB squares; the very same array if they already are."""
    if images.shape[1:] == (size, size, 3):
        return images
    fitted = np.empty((len(images), size, size, 3), np.uint8)
    for index, image in enumerate(images):
        fitted[index] = fit_image(image, size, fit)
    return fitted


def digest(picture: Pixels, at_base_size: Pixels) -> int:
    """A number for a whole picture. A small square one loses nothing at the base size, and is taken at that."""
    if picture.shape[0] == picture.shape[1] <= BASE_SIZE:
        return _hash(at_base_size, b"")
    return _digest_of_values(picture)


def name_blank(images: Pixels, ids: NDArray[np.object_]) -> list[str]:
    """The ids of the images that are all one colour, with a warning."""
    corners, middle = images[:, 0, 0], images.shape[1] // 2
    suspects = np.flatnonzero((corners == images[:, middle, middle]).all(axis=1))
    blank = [ids[row] for row in suspects if (images[row] == corners[row]).all()]
    if blank:
        progress.warn(f"{len(blank):,} images come out all one colour: {quote(blank, 5)}. Check those images.")
    return blank


def read_images(files: Files, size: int, preprocessing: Preprocessing) -> Decoded:
    """Decode files on all cores, keeping only the small version of each."""
    from joblib import Parallel, delayed

    decoded = Decoded.empty(len(files), size)
    # Large photos decode outside Python's lock. Many small files do not, and repay starting processes.
    kind = "processes" if len(files) > 10_000 else "threads"
    workers = Parallel(-1, return_as="generator", batch_size=1, prefer=kind)
    with progress.bar("Reading images", len(files)) as bar, warnings.catch_warnings(action="ignore"):
        for rows, part in workers(delayed(_read_batch)(batch, size, preprocessing) for batch in _batches(files)):
            decoded.images[rows] = part.images
            decoded.sides[rows] = part.sides
            decoded.digests[rows] = part.digests
            decoded.tones.update({rows[index]: tones for index, tones in part.tones.items()})
            decoded.problems.update({rows[index]: problem for index, problem in part.problems.items()})
            bar.update(len(rows))
    return decoded


def natural_size(files: Files) -> int:
    """The largest square that any of a few files gives without being enlarged."""
    return int(read_images(files[:: len(files) // 16 + 1], 1, Preprocessing()).sides.max(initial=0)) or THUMBNAIL_SIZE


def read_thumbnails(files: Files, preprocessing: Preprocessing) -> Pixels:
    return read_images(files, min(THUMBNAIL_SIZE, natural_size(files)), preprocessing).images


def _batches(files: Files) -> Iterator[dict[int, Any]]:
    """Position → a path; or a member's bytes, or the error that reading them gave."""
    is_archive = len(files) > 0 and isinstance(files[0], Member)
    most_files = min(256, len(files) // 32 + 1)
    batch: dict[int, Any] = {}
    byte_count = 0
    for row, content in read_members(list(files)) if is_archive else enumerate(files):
        batch[row] = content
        byte_count += len(content) if isinstance(content, bytes) else 0
        if len(batch) == most_files or byte_count > _BYTES_IN_A_BATCH:
            yield batch
            batch, byte_count = {}, 0
    if batch:
        yield batch


def _read_batch(batch: dict[int, Any], size: int, preprocessing: Preprocessing) -> tuple[list[int], Decoded]:
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # `problems` tells of a damaged file
    decoded = Decoded.empty(len(batch), size)
    for index, content in enumerate(batch.values()):
        try:
            picture = _decode(content, size)
            decoded.sides[index] = picture.side
            decoded.images[index] = fit_image(render(picture, preprocessing), size, preprocessing.fit)
            if size == BASE_SIZE and (picture.is_deep or picture.alpha is not None):
                decoded.digests[index] = _digest_of_values(_stored_values(picture))
                decoded.tones[index] = measure_tones(picture)
            elif size == BASE_SIZE:
                decoded.digests[index] = digest(picture.colours, decoded.images[index])
        except Exception as error:  # each decoder fails in its own way, and one file must not stop the rest
            decoded.problems[index] = describe_problem(error)
    return list(batch), decoded


def _decode(content: Any, size: int) -> Picture:
    if isinstance(content, Exception):
        raise content
    with io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb") as file:  # noqa: PTH123
        return decode(file, size)


def _stored_values(picture: Picture) -> NDArray[Any]:
    """All that can show, whatever the range and the background."""
    if picture.alpha is None:
        return picture.colours
    values = np.dstack([picture.colours, picture.alpha])
    values *= (picture.alpha > 0)[..., None]
    return values


def _digest_of_values(values: NDArray[Any]) -> int:
    native = values.astype(values.dtype.newbyteorder("="), copy=False)
    return _hash(native, repr(values.shape).encode())


def _hash(values: NDArray[Any], prefix: bytes) -> int:
    content = hashlib.sha256(prefix)
    content.update(np.ascontiguousarray(values).data)
    return int.from_bytes(content.digest()[:8], "little")
