"""Turns stored values into 8-bit RGB, by one range and one background for a whole data set."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cifar_report.datasets.image_files import Picture
from cifar_report.datasets.preprocessing import Preprocessing

_USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_OUTLYING_SHARE = 0.001  # of a picture's values, at either end: hot and dead pixels
_FEWEST_OUTLYING = 4
_NO_DATA = 1e30  # maps mark their gaps with the largest float
_NEARLY_BLACK, _NEARLY_WHITE = 25, 230


class Tones(NamedTuple):
    """What one picture says about the range and the background. NaN where it has no say."""

    low: float = math.nan  # of a picture with over 8 bits
    high: float = math.nan
    visible: float = math.nan  # the mean value of what is not transparent, if anything is


def measure_tones(picture: Picture) -> Tones:
    tones = Tones()
    shown = picture.colours
    if picture.alpha is not None:
        if not picture.alpha.any():
            return tones
        if not picture.is_deep:
            return Tones(visible=sum(cv2.mean(shown, picture.alpha)[:3]) / 3)
        shown = shown[picture.alpha > 0]
    values = shown.ravel()
    if values.dtype.kind == "f":
        values = values[np.abs(values) < np.float64(_NO_DATA)]  # which also leaves out NaN
    if not values.size:
        return tones
    outlying = min(max(_FEWEST_OUTLYING, int(values.size * _OUTLYING_SHARE)), values.size // 4)
    ranks = [outlying, values.size - 1 - outlying]
    low, high = np.partition(values, ranks)[ranks].tolist()
    return Tones(low, high, math.nan if picture.alpha is None else float(values.mean(dtype=float)))


def choose_preprocessing(tones: list[Tones]) -> Preprocessing:
    """The range and the background under which all these pictures can be seen."""
    deep = [each for each in tones if not math.isnan(each.low)]
    black, white = _choose_levels(deep) if deep else (0.0, 255.0)
    grays = [each.visible if math.isnan(each.low) else 255 * (each.visible - black) / (white - black) for each in tones]
    background = 255
    if any(gray >= _NEARLY_WHITE for gray in grays):
        background = 128 if any(gray <= _NEARLY_BLACK for gray in grays) else 0
    return Preprocessing(levels=(black, white) if deep else None, background=background)


def _choose_levels(deep: list[Tones]) -> tuple[float, float]:
    """A usual range, such as 12 bits, if the values fill half of it. Else their own."""
    low = min(each.low for each in deep)
    high = max(each.high for each in deep)
    for white in _USUAL_WHITES:
        is_within = low >= 0 and high <= white
        if is_within and (high - low >= white / 2 or high == low):
            return 0.0, float(white)
    return float(low), float(high if high > low else low + abs(low))


def render(picture: Picture, preprocessing: Preprocessing) -> NDArray[np.uint8]:
    """(height, width, 3) bytes."""
    pixels = picture.colours
    if picture.is_deep:
        pixels = _to_bytes(pixels, preprocessing.levels)
        pixels = np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
    if picture.alpha is None:
        return pixels
    front = Image.fromarray(cv2.merge([pixels, picture.alpha]))
    back = Image.new("RGBA", front.size, (preprocessing.background,) * 3)
    return np.asarray(Image.alpha_composite(back, front).convert("RGB"))


def _to_bytes(values: NDArray[Any], levels: tuple[float, float] | None) -> NDArray[np.uint8]:
    with np.errstate(over="ignore", invalid="ignore"):
        if levels is not None:
            black, white = levels
            scaled = np.subtract(values, black, dtype=np.float32 if values.itemsize <= 2 else np.float64)
            scaled *= 255 / (white - black)
            np.rint(scaled, out=scaled)
        elif values.dtype.kind == "f":
            scaled = values
        else:
            scaled = values.astype(np.int32) >> 8
        return np.clip(np.nan_to_num(scaled), 0, 255).astype(np.uint8)
