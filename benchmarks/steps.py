"""Each published recipe's training step: the time to expect in all, and how long it waits for augmentation."""

import time
from argparse import Namespace
from itertools import islice
from pathlib import Path

import numpy as np
from recording import record_seconds
from timing import header, met, row

from cifar_report import load_data, one_hot, to_grayscale
from cifar_report.recipe.builtin import RECIPES
from cifar_report.recipe.schema import Pretrained, WhitenedNet
from cifar_report.training.batches import augmented_batches, choose_batches
from cifar_report.training.trainer import Trainer

SECONDS = 2.5


def measure(options: Namespace, folder: Path) -> None:
    train = load_data(options.data).train
    targets, unseen = one_hot(train.labels), np.zeros(len(train), int)
    header("Recipe", "Step", "All its steps", "Waiting for images", "Target: under 10%")
    for name, recipe in RECIPES.items():
        if isinstance(recipe.network, Pretrained | WhitenedNet):
            continue
        images = to_grayscale(train.images) if name == "medium-article" else train.images
        trainer, batches = Trainer(recipe, images, 10, 0), choose_batches(recipe, unseen, 0, 1)
        stream = zip(batches, augmented_batches(images, batches, unseen, recipe, 0, 1), strict=True)
        for rows, batch in islice(stream, 2):
            trainer.step(batch, targets[rows], 0.001, 1)
        started, busy, count = time.perf_counter(), 0.0, 0
        for rows, batch in stream:
            before = time.perf_counter()
            trainer.step(batch, targets[rows], 0.001, 1)
            busy, count = busy + time.perf_counter() - before, count + 1
            if (elapsed := time.perf_counter() - started) > SECONDS:
                break
        whole, waiting = elapsed / count * len(batches) * (1 - recipe.validation) * recipe.epochs, 1 - busy / elapsed
        if options.record:
            record_seconds(name, whole, estimated=True)
        row(name, f"{1000 * elapsed / count:.1f} ms", f"{whole:,.0f} s", f"{waiting:.1%}", met(waiting < 0.1))
