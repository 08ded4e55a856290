"""Decodes image files, and fits any image to a square. Training and `predict` both come through here."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from cifar_report import progress
from cifar_report.datasets.preprocessing import Fit, Preprocessing
from cifar_report.tables.roles import has_image_suffix

Pixels = NDArray[np.uint8]

MAX_PIXELS = 120_000_000
THUMBNAIL_SIZE = 128
# Every data set is first read whole at this size, so that neither the image size nor the fit changes its splits.
BASE_SIZE = 32
# Pillow's other formats include EPS, which it hands to Ghostscript to run.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF", "PPM")
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"

pillow_heif.register_heif_opener()


class Decoded(NamedTuple):
    images: Pixels  # black where a file is broken
    sides: NDArray[np.intp]  # each file's shorter side
    digests: NDArray[np.uint64]  # only at BASE_SIZE
    problems: dict[int, str]  # position → why that file could not be read

    @classmethod
    def empty(cls, count: int, size: int) -> "Decoded":
        images = np.zeros((count, size, size, 3), np.uint8)
        return cls(images, np.zeros(count, np.intp), np.zeros(count, np.uint64), {})


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def find_images(folder: Path) -> list[str]:
    """The image files at any depth, as sorted relative paths. Linked folders are followed, once each."""
    found, visited = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            f for f in folders if not is_clutter(f) and os.path.realpath(Path(parent, f)) not in visited
        )
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found += [prefix + f for f in files if not is_clutter(f) and has_image_suffix(f)]
    return sorted(found)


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


def digest(picture: Pixels, at_base_size: Pixels) -> int:
    """A number for a whole picture. A small square one loses nothing at the base size, and is taken at that."""
    is_small = picture.shape[0] == picture.shape[1] <= BASE_SIZE
    pixels = np.ascontiguousarray(at_base_size if is_small else picture)
    return int.from_bytes(hashlib.sha256(pixels.data).digest()[:8], "little")


def fit_images(images: NDArray[Any], size: int, fit: Fit = "whole") -> Pixels:
    """Gray or RGB images as RGB squares; the very same array if they already are."""
    if images.shape[1:] == (size, size, 3):
        return images
    fitted = np.empty((len(images), size, size, 3), np.uint8)
    for index, image in enumerate(images):
        fitted[index] = fit_image(image, size, fit)
    return fitted


def read_images(paths: Sequence[Any] | NDArray[Any], size: int, preprocessing: Preprocessing) -> Decoded:
    """Decode files on all cores, keeping only the small version of each."""
    from joblib import Parallel, delayed

    decoded = Decoded.empty(len(paths), size)
    step = min(256, len(paths) // 32 + 1)
    starts = range(0, len(paths), step)
    # Large photos decode outside Python's lock. Many small files do not, and repay starting processes.
    workers = Parallel(
        -1, return_as="generator", batch_size=1, prefer="processes" if len(paths) > 10_000 else "threads"
    )
    with progress.bar("Reading images", len(paths)) as bar, warnings.catch_warnings(action="ignore"):
        parts = workers(delayed(_read_some)(list(paths[start : start + step]), size, preprocessing) for start in starts)
        for start, part in zip(starts, parts, strict=True):
            rows = slice(start, start + step)
            decoded.images[rows], decoded.sides[rows], decoded.digests[rows] = part.images, part.sides, part.digests
            decoded.problems.update({start + index: problem for index, problem in part.problems.items()})
            bar.update(len(part.images))
    return decoded


def natural_size(paths: Sequence[Any] | NDArray[Any]) -> int:
    """The largest square that any of a few files gives without being enlarged."""
    return int(read_images(paths[:: len(paths) // 16 + 1], 1, Preprocessing()).sides.max(initial=0)) or THUMBNAIL_SIZE


def read_thumbnails(paths: Sequence[Any] | NDArray[Any], preprocessing: Preprocessing) -> Pixels:
    return read_images(paths, min(THUMBNAIL_SIZE, natural_size(paths)), preprocessing).images


def _read_some(paths: list[Any], size: int, preprocessing: Preprocessing) -> Decoded:
    decoded = Decoded.empty(len(paths), size)
    for index, path in enumerate(paths):
        try:
            picture, decoded.sides[index] = _read(path, size)
            decoded.images[index] = fit_image(picture, size, preprocessing.fit)
            if size == BASE_SIZE:
                decoded.digests[index] = digest(picture, decoded.images[index])
        except UnidentifiedImageError:
            decoded.problems[index] = "not an image in a known format"
        except Image.DecompressionBombError:
            decoded.problems[index] = _TOO_LARGE
        except Exception as error:  # each decoder fails in its own way, and one file must not stop the rest
            decoded.problems[index] = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return decoded


def _read(path: Any, size: int) -> tuple[Pixels, int]:
    with Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        side = min(image.size)
        image.draft("RGB", (size, size))  # a JPEG can be decoded at as little as an eighth of its size
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(_on_white(image)), side


def _on_white(image: Image.Image) -> Image.Image:
    """As 8-bit RGB, over a white background."""
    if image.mode.startswith("I"):  # Pillow clips 16-bit gray where it should scale
        levels = np.asarray(image)
        gray = np.where(levels == image.info.get("transparency", -1), 255, np.clip(levels >> 8, 0, 255))
        image = Image.fromarray(gray.astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
