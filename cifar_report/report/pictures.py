"""Packs thumbnails into the page: many to a sheet, since a file for each would be mostly header."""

import base64
import math
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.images import Pixels

_SMALL_SIDE = 48  # up to here, images are enlarged pixel by pixel
_BUDGET = {True: 1_900_000, False: 7_000_000}  # characters in the page, for small images and for photos
_MOST_SHEETS = 48


@dataclass
class Sheets:
    """Picture number i is tile i % columns² of sheet i // columns²."""

    uris: list[str] = field(default_factory=list)
    columns: int = 1
    count: int = 0
    crisp: bool = True

    def place(self, number: int) -> dict[str, int] | None:
        if number < 0:
            return None
        sheet, tile = divmod(number, self.columns**2)
        return {"sheet": sheet, "x": tile % self.columns, "y": tile // self.columns}


def pack(images: Pixels, order: NDArray[Any], beside: Sheets | None = None) -> Sheets:
    """As many of `images[order]` as fit the budget, which they share with the sheets `beside` them."""
    side = images.shape[1]
    crisp = side <= _SMALL_SIDE
    sheets = Sheets(columns=min(12 if crisp else 6, math.ceil(math.sqrt(len(order)))) or 1, crisp=crisp)
    tiles, room = sheets.columns**2, _BUDGET[crisp]
    if beside is not None:
        room -= sum(map(len, beside.uris))
    for start in range(0, len(order), tiles)[:_MOST_SHEETS]:
        chosen = images[order[start : start + tiles]]
        grid = np.zeros((tiles, *images.shape[1:]), np.uint8)
        grid[: len(chosen)] = chosen
        rows = grid.reshape(sheets.columns, sheets.columns, side, side, -1).swapaxes(1, 2)
        uri = image_uri(rows.reshape(sheets.columns * side, sheets.columns * side, -1), lossless=side <= 16)
        if (room := room - len(uri)) < 0:
            break
        sheets.uris.append(uri)
        sheets.count += len(chosen)
    return sheets


def image_uri(image: Pixels, *, lossless: bool | None = None) -> str:
    lossless = len(image) <= _SMALL_SIDE if lossless is None else lossless
    full_colour = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    kind, settings = (
        ("png", [])
        if lossless
        else ("jpeg", [cv2.IMWRITE_JPEG_QUALITY, 86, cv2.IMWRITE_JPEG_OPTIMIZE, 1, *full_colour])
    )
    return data_uri(cv2.imencode(f".{kind}", image[..., ::-1], settings)[1].tobytes(), f"image/{kind}")


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
