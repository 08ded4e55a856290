"""DINOv2's published weights, as the kernels and biases of dense layers.

Every constant scale and offset is folded into a neighbouring layer, and the blocks' kernels are rounded to 8 bits.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cifar_report.networks.pretrained import hub

Array = NDArray[np.float32]
Published = Mapping[str, Array]

BLOCKS, WIDTH, HEAD_WIDTH, PATCH = 12, 384, 64, 14


class Affine(NamedTuple):
    kernel: Array  # (inputs, outputs)
    bias: Array


Layers = dict[str, Affine]


def dinov2_layers(file: Path, size: int, side: int, *, rounded: bool = True) -> Layers:
    """For images of `size` pixels, which the network enlarges to `side`."""
    published = hub.read_weights(file)
    layers = {}
    with hub.expecting("dinov2", file):
        for index in range(BLOCKS):
            prefix = f"encoder.layer.{index}."
            block = {name.removeprefix(prefix): value for name, value in published.items() if name.startswith(prefix)}
            for name, layer in _block(block).items():
                layers[f"block{index + 1}_{name}"] = _rounded(layer) if rounded else layer
        layers["embedding"] = _embedding(published, side // PATCH)
        layers["final_norm"] = Affine(np.diag(published["layernorm.weight"]), published["layernorm.bias"])
    if size != side:
        layers["enlarge"] = _bicubic(size, side)
    return layers


def eight_bits(kernel: Array) -> tuple[NDArray[np.int8], Array]:
    """Whole numbers, and the step that they count for each output. Rounding a second time changes nothing.

    Processors with AVX2 but no VNNI add two neighbouring products in 16 bits, and clip what does not fit. So two
    neighbours of one sign never add up to more than 127 steps, and every processor gets the same sums.
    """
    first, second = kernel[0::2], kernel[1::2]
    largest = np.maximum(np.abs(kernel).max(axis=0), np.abs(first + second).max(axis=0))
    step = np.maximum(largest, np.float32(1e-30)) / np.float32(127)
    return np.rint(kernel / step).astype(np.int8), step


def _rounded(layer: Affine) -> Affine:
    steps, step = eight_bits(layer.kernel)
    return Affine(steps * step, layer.bias)


def _block(block: Published) -> Layers:
    query = _after_norm(block, "norm1", "attention.attention.query")
    return {
        "query": Affine(query.kernel * HEAD_WIDTH**-0.5, query.bias * HEAD_WIDTH**-0.5),
        "key": _after_norm(block, "norm1", "attention.attention.key"),
        "value": _after_norm(block, "norm1", "attention.attention.value"),
        "mix": _before_scale(block, "attention.output.dense", "layer_scale1"),
        "widen": _after_norm(block, "norm2", "mlp.fc1"),
        "narrow": _before_scale(block, "mlp.fc2", "layer_scale2"),
    }


def _after_norm(block: Published, norm: str, dense: str) -> Affine:
    kernel = block[f"{dense}.weight"].T
    return Affine(kernel * block[f"{norm}.weight"][:, None], block[f"{dense}.bias"] + block[f"{norm}.bias"] @ kernel)


def _before_scale(block: Published, dense: str, scale: str) -> Affine:
    factor = block[f"{scale}.lambda1"]
    return Affine(block[f"{dense}.weight"].T * factor, block[f"{dense}.bias"] * factor)


def _embedding(published: Published, patches: int) -> Affine:
    """With a bias for each token. That adds the positions, and makes the class token of a row of zeros."""
    kernel = published["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0).reshape(-1, WIDTH)
    positions = published["embeddings.position_embeddings"][0]
    stored_side = int(np.sqrt(len(positions) - 1))
    planes = positions[1:].T.reshape(WIDTH, stored_side, stored_side)
    grid = np.stack([cv2.resize(plane, (patches, patches), interpolation=cv2.INTER_CUBIC) for plane in planes], axis=2)
    class_token = published["embeddings.cls_token"][0] + positions[:1]
    patch_tokens = grid.reshape(-1, WIDTH) + published["embeddings.patch_embeddings.projection.bias"]
    return Affine(kernel, np.vstack([class_token, patch_tokens]))


def _bicubic(size: int, side: int) -> Affine:
    """Resizing one axis is a matrix product, which every runtime computes alike."""
    matrix = Image.fromarray(np.eye(size, dtype=np.float32)).resize((side, size), Image.Resampling.BICUBIC)
    return Affine(np.array(matrix), np.zeros(side, np.float32))
