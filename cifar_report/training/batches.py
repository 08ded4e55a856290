"""Chooses and augments each epoch's batches. All chance comes from (seed, epoch), so a run can resume."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.recipe.schema import Recipe
from cifar_report.training.augmentation import change_images

Rows = NDArray[np.intp]

_FULL_EPOCHS = 2
_EASY_WEIGHT = 0.04  # an image already learnt still comes up now and then
_PREPARED_BYTES = 4 * 2**20


def images_in_epoch(recipe: Recipe, count: int, epoch: int) -> int:
    return count if epoch <= _FULL_EPOCHS else max(min(count, recipe.batch_size), round(count * recipe.hard_share))


def steps_in_epoch(recipe: Recipe, count: int, epoch: int) -> int:
    return math.ceil(images_in_epoch(recipe, count, epoch) / recipe.batch_size)


def choose_batches(recipe: Recipe, losses: NDArray[Any], seed: int, epoch: int) -> list[Rows]:
    """`losses` holds each image's loss when it was last trained on."""
    random, count = np.random.default_rng([seed, epoch, 0]), len(losses)
    rows = np.arange(count)
    if (wanted := images_in_epoch(recipe, count, epoch)) < count:
        # Drawing without replacement, with chances in proportion to the weights.
        rows = np.argsort(random.exponential(size=count) / (losses - losses.min() + _EASY_WEIGHT))[:wanted]
    # Even sizes, since a last batch of one or two images would upset batch normalisation.
    return np.array_split(random.permutation(rows), steps_in_epoch(recipe, count, epoch))


def augmented_batches(
    images: NDArray[Any], batches: list[Rows], visits: NDArray[Any], recipe: Recipe, seed: int, epoch: int
) -> Iterator[NDArray[Any]]:
    """Each batch's images, prepared a little ahead in another thread. Each visit to an image mirrors it anew."""
    random = np.random.default_rng([seed, epoch, 1])
    mirrored = (np.random.default_rng(seed).integers(2, size=len(images)) + visits) % 2 == 1
    together = max(1, _PREPARED_BYTES // (images[0].nbytes * recipe.batch_size))

    def prepare(start: int) -> list[NDArray[Any]]:
        group = batches[start : start + together]
        rows = np.concatenate(group)
        changed = change_images(images[rows], recipe.augmentation, random, mirrored[rows])
        return [changed[begin:end] for begin, end in pairwise(np.cumsum([0, *map(len, group)]))]

    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(prepare, 0)
        for start in range(together, len(batches), together):
            ready, coming = coming.result(), worker.submit(prepare, start)
            yield from ready
        yield from coming.result()
