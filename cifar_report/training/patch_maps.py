"""Heat maps for DINOv2 with a solved head: what each patch adds to the answer, from one pass over the image."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.datasets.images import Pixels
from cifar_report.networks.pretrained.dinov2 import POOLED, Block
from cifar_report.networks.pretrained.dinov2_weights import BLOCKS, HEAD_WIDTH, Layers
from cifar_report.training.head_fitting import FittedHead
from cifar_report.training.ridge import Floats

_BLOCKS_TRACED = 4  # what a class token took in before these has been rewritten since
_SMOOTHING = 0.7  # in patches


def answer_gradients(fitted: FittedHead, features: NDArray[Any], answers: NDArray[Any]) -> Floats:
    """Of each answer's log odds with respect to the features, up to the temperature."""
    rows = np.arange(len(answers))
    logits = fitted.calibration.logits(fitted.head.logits(features))
    logits[rows, answers] = -np.inf
    contrasts = -special.softmax(logits, axis=1)
    contrasts[rows, answers] = 1
    return fitted.head.gradient(features, contrasts)


class PatchMapper:
    """A function from images and their `answer_gradients` to maps of shape (images, patches, patches)."""

    def __init__(self, layers: Layers, size: int, channels: int) -> None:
        from cifar_report.networks.pretrained.dinov2_onnx import Inspector

        self._layers = layers
        self._inspect = Inspector(layers, size, channels)

    def __call__(self, images: Pixels, gradients: Floats) -> Floats:
        with ThreadPoolExecutor(joblib.cpu_count()) as pool:
            return np.stack(list(pool.map(self._map, images, gradients)))

    def _map(self, image: Pixels, gradient: Floats) -> Floats:
        shares = _shares(self._layers, self._inspect(image), gradient)
        grid = shares.reshape(math.isqrt(len(shares)), -1)
        return np.asarray(cv2.GaussianBlur(grid, (3, 3), _SMOOTHING), np.float32)


def _shares(layers: Layers, blocks: list[Block], gradient: Floats) -> Floats:
    """Each pooled token's part in the answer, shared out among the patches that it came from."""
    shares = np.zeros(len(blocks[0].tokens) - 1, np.float32)
    for (number, kind), direction in zip(POOLED, gradient.reshape(len(POOLED), -1), strict=True):
        if number == BLOCKS:
            direction = layers["final_norm"].kernel @ direction
        patches = blocks[number - 1].tokens[1:]
        if kind == "mean":
            shares += patches @ direction / len(patches)
        elif kind == "max":
            lead = patches.max(axis=0) - patches.mean(axis=0)
            np.add.at(shares, patches.argmax(axis=0), lead * direction)
        else:
            for earlier in range(number - _BLOCKS_TRACED + 1, number + 1):
                shares += _sent_to_class_token(blocks[earlier - 1], layers[f"block{earlier}_mix"].kernel @ direction)
    return shares


def _sent_to_class_token(block: Block, direction: Floats) -> Floats:
    """Each patch's value along `direction`, times the attention that the class token pays it."""
    along = np.einsum("hpw,hw->hp", block.values[0, :, 1:], direction.reshape(-1, HEAD_WIDTH))
    return (block.attention[0, :, 0, 1:] * along).sum(axis=0)
