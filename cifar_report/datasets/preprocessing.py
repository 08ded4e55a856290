"""How a picture becomes a network's input. A run stores it, so that `predict` does the same."""

from dataclasses import dataclass
from typing import Literal

Fit = Literal["whole", "crop"]


@dataclass(frozen=True)
class Preprocessing:
    fit: Fit = "whole"  # stretch the whole picture to a square, or crop it to its central one
    levels: tuple[float, float] | None = None  # the black and white of files with over 8 bits; None: 0 and 65,535
    background: int = 255  # the gray behind transparent pixels
