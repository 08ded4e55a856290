"""Heat maps for any model, by hiding one part of the picture at a time (Zeiler and Fergus, 2014)."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.datasets.images import Pixels
from cifar_report.training.ridge import Floats

GRID = 8  # cells along a map's side
_WINDOW = 2  # cells along the side of the square that is hidden


def occlusion_map(logits_of: Callable[[Pixels], Floats], image: Pixels, answer: int) -> Floats:
    """For each cell, how far the answer's log odds fall, on average, under the squares that hide it.

    Each square is hidden twice. A flat colour adds edges, which can pass for a feature, and a blur keeps the colours.
    """
    windows = _windows()
    cell_of_pixel = np.arange(len(image)) * GRID // len(image)
    is_hidden = windows[:, cell_of_pixel][:, :, cell_of_pixel]
    mean_colour = image.mean(axis=(0, 1)).astype(np.uint8)
    blurred = cv2.GaussianBlur(image, (0, 0), len(image) / GRID)
    variants = [np.where(is_hidden[..., None], cover, image) for cover in (mean_colour, blurred)]
    logits = logits_of(np.concatenate([image[None], *variants]))
    log_odds = logits[:, answer] - special.logsumexp(np.delete(logits, answer, axis=1), axis=1)
    falls = log_odds[0] - log_odds[1:].reshape(len(variants), -1).mean(axis=0)
    return (np.tensordot(falls, windows, axes=1) / windows.sum(axis=0)).astype(np.float32)


def _windows() -> NDArray[np.bool_]:
    """(squares, GRID, GRID): the cells that each square hides."""
    places = GRID - _WINDOW + 1
    windows = np.zeros((places, places, GRID, GRID), bool)
    for top, left in np.ndindex(places, places):
        windows[top, left, top : top + _WINDOW, left : left + _WINDOW] = True
    return windows.reshape(-1, GRID, GRID)
