"""Trains a recipe on a data set and scores the result. The test images are read once, at the very end."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.datasets.dataset import Dataset, Split
from cifar_report.datasets.transforms import one_hot, to_grayscale
from cifar_report.errors import InputError, RunError
from cifar_report.networks.backend import keras
from cifar_report.networks.build import stock_network
from cifar_report.recipe.schema import Recipe
from cifar_report.runs import Layer, Predictions, TrainingSummary
from cifar_report.runs.checkpoint import Snapshot
from cifar_report.training.calibration import Calibration
from cifar_report.training.loop import Examples, TrainingState, fit
from cifar_report.training.saved_model import Exporter
from cifar_report.training.trainer import Trainer

_TRAINING_SAMPLE = 2_000


@dataclass
class Trained:
    summary: TrainingSummary
    history: pd.DataFrame
    validation: Predictions | None
    test: Predictions


class Session:
    def __init__(self, recipe: Recipe, dataset: Dataset, *, grayscale: bool, seed: int) -> None:
        self.recipe, self.dataset, self.grayscale, self.seed = recipe, dataset, grayscale, seed
        self._train = self._examples(dataset.train)
        self._trainer = Trainer(recipe, self._train.images, len(dataset.classes), seed)
        self._state = TrainingState.start(len(dataset.train))
        self._best_epoch = 0

    @property
    def precision(self) -> str:
        return self._trainer.network.dtype_policy.name

    def resume_from(self, snapshot: Snapshot) -> None:
        try:
            self._trainer.restore(snapshot.variables)
        except ValueError as error:
            raise InputError("The network differs from the checkpoint's. Pass --overwrite to start again.") from error
        results, visits = snapshot.per_image
        self._state = TrainingState(results, visits, snapshot.history, snapshot.best_weights, snapshot.last_epoch)

    def train(self, save: Callable[[Snapshot], None]) -> None:
        def after_epoch() -> None:
            state = self._state
            per_image = [state.results, state.visits]
            save(Snapshot(state.history, state.last_epoch, self._trainer.state(), state.best_weights, per_image))

        validation = None if self.dataset.validation is None else self._examples(self.dataset.validation)
        self._best_epoch = fit(self._trainer, self._train, validation, self.seed, self._state, after_epoch)

    def finish(self, model_path: Path) -> Trained:
        """Calibrate the model on validation data, save it, and score it."""
        recipe, data, trainer = self.recipe, self.dataset, self._trainer
        trained = stock_network(recipe, trainer.network, trainer.sample, len(data.classes))
        network = self._whole_network(trained)
        exporter = Exporter(
            network,
            data.train.images.shape[1],
            grayscale=self.grayscale,
            mirror=recipe.mirror_averaging,
            shift=recipe.shift_averaging,
            gives_probabilities=trainer.gives_probabilities,
        )
        score, everything = self._scorer(trained, exporter), slice(None)
        calibration, validation = Calibration.for_counts(data.counts()["train"], recipe.rare_class_boost), None
        if data.validation is not None:
            logits = score(data.validation, everything)[:, 0]
            calibration = calibration.fitted(logits, data.validation.labels) if recipe.label_smoothing else calibration
            validation = _predictions(data.validation, logits, calibration)
        exporter.save(model_path, calibration)
        sampled = np.random.default_rng(0).permutation(len(data.train))[:_TRAINING_SAMPLE]
        on_training = calibration.probabilities(score(data.train, sampled)[:, 0])
        views = score(data.test, everything)
        unmirrored = _accuracy(calibration.probabilities(views[:, -1]), data.test.labels)
        summary = TrainingSummary(
            recipe=recipe.name,
            description=recipe.description,
            grayscale=self.grayscale,
            layers=_layer_table(network),
            parameters=network.count_params(),
            epochs_planned=recipe.epochs,
            stopped_epoch=len(self._state.history),
            best_epoch=self._best_epoch,
            train_accuracy=_accuracy(on_training, data.train.labels[sampled]),
            train_accuracy_items=len(sampled),
            temperature=calibration.temperature if recipe.label_smoothing else None,
            mirror_averaging=recipe.mirror_averaging,
            shift_averaging=recipe.shift_averaging,
            accuracy_without_mirroring=unmirrored if recipe.mirror_averaging else None,
        )
        return Trained(
            summary,
            pd.DataFrame(self._state.history),
            validation,
            _predictions(data.test, views[:, 0], calibration),
        )

    def example_features(self) -> NDArray[np.float32] | None:
        """What a pretrained network makes of the first training image."""
        return None

    def _examples(self, split: Split) -> Examples:
        return Examples(self._inputs(split), split.labels, one_hot(np.arange(len(self.dataset.classes))))

    def _inputs(self, split: Split) -> NDArray[Any]:
        return to_grayscale(split.images) if self.grayscale else split.images

    def _whole_network(self, trained: Any) -> Any:
        return trained

    def _scorer(self, trained: Any, exporter: Exporter) -> Callable[[Split, Any], NDArray[np.float32]]:
        score = exporter.scorer()
        return lambda split, rows: score(split.images[rows])


def _predictions(split: Split, logits: NDArray[np.float32], calibration: Calibration) -> Predictions:
    if not np.isfinite(logits).all():
        raise RunError("The trained model gives NaN. Try a lower rate or another recipe.")
    probabilities = calibration.probabilities(logits)
    return Predictions(split.ids, split.labels, probabilities.argmax(axis=1).astype(np.int32), probabilities)


def _accuracy(scores: NDArray[Any], labels: NDArray[Any]) -> float:
    return float((scores.argmax(axis=1) == labels).mean())


def _layer_table(network: Any) -> list[Layer]:
    def shape(layer: Any) -> str:
        # A layer of a subclassed model was never called on symbolic inputs, and so has no output.
        return " × ".join(map(str, getattr(getattr(layer, "output", None), "shape", ())[1:]))

    def listed(model: Any) -> list[Any]:
        """A frozen network counts as one layer."""
        nested = (listed(one) if isinstance(one, keras.Model) and one.trainable else [one] for one in model.layers)
        return [layer for group in nested for layer in group if not isinstance(layer, keras.layers.InputLayer)]

    # Keras numbers unnamed layers across the whole process. Here they are numbered within the network.
    table, seen = [], Counter[str]()
    for layer in listed(network):
        stem = re.sub(r"_\d+$", "", layer.name)
        seen[stem] += 1
        unnamed = stem.replace("_", "") == type(layer).__name__.lower()
        table.append(
            Layer(
                f"{stem}_{seen[stem]}" if unnamed else layer.name,
                type(layer).__name__,
                shape(layer),
                layer.count_params(),
            )
        )
    return table
