"""A full-size training step of our recipes, with the spectral convolutions and with TensorFlow's own."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from timing import header, median_seconds, row

from cifar_report import get_recipe, load_data, one_hot
from cifar_report.networks import spectral
from cifar_report.training.trainer import Trainer


def measure(options: Namespace, folder: Path) -> None:
    train = load_data(options.data).train
    header("Recipe", "Spectral", "TensorFlow's", "Gain")
    for recipe in map(get_recipe, ("balanced", "best")):
        images, targets = train.images[: recipe.batch_size], one_hot(train.labels[: recipe.batch_size], 10)
        trainers = [Trainer(recipe, images, 10, 0)]
        with patch.object(spectral, "is_faster", return_value=False):
            trainers.append(Trainer(recipe, images, 10, 0))
        steps = [partial(trainer.step, images, targets, 0.001, 1) for trainer in trainers]
        for step in steps:
            step()  # the first is traced
        ours, stock = (median_seconds(step, budget=4) for step in steps)
        row(recipe.name, f"{1000 * ours:.0f} ms", f"{1000 * stock:.0f} ms", f"{stock / ours:.2f}x")
