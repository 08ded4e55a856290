"""Fits a recipe to the user's options and to the data."""

import math
from collections.abc import Callable
from dataclasses import replace

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.recipe.schema import SMALLEST_SCALED_SIDE, Augmentation, Pretrained, Recipe
from cifar_report.training.batches import steps_in_epoch

_SMALLEST_BATCH = 32
_MAX_EPOCHS = 60
_MIN_VALIDATION_IMAGES = 100  # for early stopping; with fewer, noise would pick an early epoch
_STEPS_FOR_TINY_IMAGES = 170  # pictures of a few pixels, such as the digits, hold little to learn
_FEW_IMAGES = 5_000  # with fewer, starting on small images saves only seconds


def with_augmentation(recipe: Recipe, *, augment: bool, flip: bool | None, data_mirrors: bool | None) -> Recipe:
    if flip and data_mirrors is False:
        raise InputError(f"A mirrored digit is not that digit. Leave out {option('flip', True)}.")
    if flip and not augment:
        raise InputError(
            f"{option('flip', True)} is an augmentation. Leave out either it or {option('augment', False)}."
        )
    if flip and isinstance(recipe.network, Pretrained):
        raise InputError(
            f"{recipe.name} computes each image's features once, and mirrors none. Leave out {option('flip', True)}."
        )
    changes = recipe.augmentation if augment else Augmentation()
    if flip:
        changes, averaging = replace(changes, flip=True), recipe.mirror_averaging
    elif flip is None and data_mirrors:
        averaging = recipe.mirror_averaging and augment
    else:
        changes, averaging = replace(changes, flip=False, vertical_flip=False), False
    return replace(
        recipe, augmentation=changes, mirror_averaging=averaging, shift_averaging=recipe.shift_averaging and averaging
    )


def with_schedule(
    recipe: Recipe,
    count: int,
    *,
    epochs: int | None,
    batch_size: int | None,
    patience: int | None,
    validation_count: int,
    natural_side: Callable[[], int],
) -> Recipe:
    """`count` and `validation_count` are the numbers of training and validation images.

    `natural_side` gives their size before they were enlarged or reduced.
    It may read files, so it is called only if needed.
    """
    if batch_size is None and recipe.min_steps:
        batch_size = min(recipe.batch_size, max(_SMALLEST_BATCH, count // 100 // 8 * 8))
    sized = replace(recipe, batch_size=batch_size or recipe.batch_size)
    if recipe.min_steps and count < _FEW_IMAGES:
        sized = replace(sized, scales=(1.0,))
    if epochs is None:
        epochs, steps = recipe.epochs, sum(steps_in_epoch(sized, count, e + 1) for e in range(recipe.epochs))
        is_tiny = steps < recipe.min_steps and natural_side() < SMALLEST_SCALED_SIDE
        min_steps = min(recipe.min_steps, _STEPS_FOR_TINY_IMAGES) if is_tiny else recipe.min_steps
        while steps < min_steps and epochs < _MAX_EPOCHS:
            epochs += 1
            steps += steps_in_epoch(sized, count, epochs)
    if not validation_count:
        if patience is not None:
            raise InputError(
                f"{option('patience')} needs validation images, and there are none. Pass {option('validation', 0.1)}."
            )
        # Label smoothing makes a model under-confident, and calibrating that away needs validation data.
        return replace(sized, epochs=epochs, patience=None, label_smoothing=0)
    if patience is None and recipe.patience is not None:
        anneals = recipe.optimizer is not None and recipe.optimizer.anneal_from is not None
        if not anneals:
            patience = recipe.patience
        elif validation_count >= _MIN_VALIDATION_IMAGES:
            patience = max(recipe.patience, math.ceil(epochs / 2))
    return replace(sized, epochs=epochs, patience=patience)
