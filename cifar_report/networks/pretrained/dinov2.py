"""DINOv2 (Oquab and others, 2023), written once for the two libraries that run it.

ONNX Runtime computes the features, with 8-bit products. Keras holds the same network for the saved model.
Tokens travel as one matrix, which both multiply, offset and activate fastest.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from cifar_report.networks.pretrained.dinov2_weights import BLOCKS, HEAD_WIDTH, PATCH, WIDTH, Array, Layers

Tensor = Any

EPSILON = 1e-6
# The features. After a block: its class token, or the mean or the maximum of its patch tokens.
POOLED = (
    *((3, kind) for kind in ("mean", "max")),
    *((6, kind) for kind in ("mean", "max")),
    *((8, kind) for kind in ("class", "mean", "max")),
    *((10, kind) for kind in ("class", "mean")),
    *((12, kind) for kind in ("class", "mean")),
)

_MEAN, _SPREAD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)


class Operations(Protocol):
    """What a library must offer. Layers go by their names in `Layers`, and the rest is as in NumPy."""

    def dense(self, x: Tensor, name: str, *, gelu: bool = False) -> Tensor: ...
    def rescale(self, x: Tensor, scale: Array, offset: Array) -> Tensor: ...
    def standardize(self, x: Tensor) -> Tensor: ...
    def prepend_zeros(self, x: Tensor) -> Tensor: ...
    def tokens(self, x: Tensor, start: int, stop: int) -> Tensor: ...
    def pool(self, x: Tensor, kind: str) -> Tensor: ...
    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor: ...
    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor: ...
    def concatenate(self, parts: Sequence[Tensor]) -> Tensor: ...
    def add(self, first: Tensor, second: Tensor) -> Tensor: ...
    def matmul(self, first: Tensor, second: Tensor) -> Tensor: ...
    def softmax(self, x: Tensor) -> Tensor: ...


class Block(NamedTuple):
    """What goes on within a block, for one image. The class token comes first."""

    attention: Tensor  # (1, heads, tokens, tokens)
    values: Tensor  # (1, heads, tokens, head width)
    tokens: Tensor  # (tokens, width): its output, standardised


def dinov2(ops: Operations, pixels: Tensor, layers: Layers, channels: int) -> Tensor:
    """From pixels between 0 and 1 to the features that `POOLED` lists."""
    return features_and_blocks(ops, pixels, layers, channels)[0]


def features_and_blocks(ops: Operations, pixels: Tensor, layers: Layers, channels: int) -> tuple[Tensor, list[Block]]:
    count = len(layers["embedding"].bias)
    x = ops.concatenate([pixels] * 3) if channels == 1 else pixels
    x = ops.rescale(x, np.reciprocal(_SPREAD), -_MEAN / _SPREAD)
    if "enlarge" in layers:
        x = _enlarge(ops, x)
    x = _embed(ops, x, patches=round((count - 1) ** 0.5))
    standard, features, blocks = ops.standardize(x), [], []
    for block in range(1, BLOCKS + 1):
        attended, attention, values = _attend(ops, standard, block, count)
        x = ops.add(x, attended)
        hidden = ops.dense(ops.standardize(x), f"block{block}_widen", gelu=True)
        x = ops.add(x, ops.dense(hidden, f"block{block}_narrow"))
        standard = ops.standardize(x)
        blocks.append(Block(attention, values, standard))
        pooled = [_pool(ops, standard, kind, count) for after, kind in POOLED if after == block]
        features += [ops.dense(token, "final_norm") for token in pooled] if block == BLOCKS else pooled
    return ops.concatenate(features), blocks


def _enlarge(ops: Operations, x: Tensor) -> Tensor:
    x = ops.dense(ops.transpose(x, (0, 3, 1, 2)), "enlarge")
    x = ops.dense(ops.transpose(x, (0, 1, 3, 2)), "enlarge")
    return ops.transpose(x, (0, 3, 2, 1))


def _embed(ops: Operations, x: Tensor, patches: int) -> Tensor:
    x = ops.reshape(x, (-1, patches, PATCH, patches, PATCH * 3))
    x = ops.transpose(x, (0, 1, 3, 2, 4))
    x = ops.reshape(x, (-1, patches * patches, PATCH * PATCH * 3))
    x = ops.dense(ops.prepend_zeros(x), "embedding")
    return ops.reshape(x, (-1, WIDTH))


def _attend(ops: Operations, x: Tensor, block: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
    def heads(name: str, axes: Sequence[int]) -> Tensor:
        rows = ops.dense(x, f"block{block}_{name}")
        return ops.transpose(ops.reshape(rows, (-1, count, WIDTH // HEAD_WIDTH, HEAD_WIDTH)), axes)

    attention = ops.softmax(ops.matmul(heads("query", (0, 2, 1, 3)), heads("key", (0, 2, 3, 1))))
    values = heads("value", (0, 2, 1, 3))
    mixed = ops.transpose(ops.matmul(attention, values), (0, 2, 1, 3))
    return ops.dense(ops.reshape(mixed, (-1, WIDTH)), f"block{block}_mix"), attention, values


def _pool(ops: Operations, x: Tensor, kind: str, count: int) -> Tensor:
    x = ops.reshape(x, (-1, count, WIDTH))
    if kind == "class":
        return ops.reshape(ops.tokens(x, 0, 1), (-1, WIDTH))
    return ops.pool(ops.tokens(x, 1, count), kind)
