"""Trains a recipe on one fold and scores the result. The fold's test images are read once, at the very end."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.datasets.dataset import Dataset, Split
from cifar_report.datasets.images import Pixels
from cifar_report.datasets.splits import Fold, Rows
from cifar_report.datasets.transforms import one_hot, to_grayscale
from cifar_report.errors import DivergedError, InputError
from cifar_report.keywords import option
from cifar_report.networks.build import stock_network
from cifar_report.recipe.schema import Recipe
from cifar_report.runs.checkpoint import FoldResult, Snapshot
from cifar_report.runs.schema import TrainingSummary
from cifar_report.training.calibration import Calibration
from cifar_report.training.embedding import embedder
from cifar_report.training.layer_table import layer_table
from cifar_report.training.loop import Examples, TrainingState, fit
from cifar_report.training.occlusion import occlusion_map
from cifar_report.training.outcome import TRAINING_SAMPLE, SavedModel
from cifar_report.training.saved_model import Exporter
from cifar_report.training.trainer import Trainer

Scorer = Callable[[Split, Any], NDArray[np.float32]]  # some rows of a split → (rows, views, classes) logits


class Session:
    """Call `train`, then `score`; and for the model that is kept, `save`."""

    has_features = False  # whether every image's embedding is there already

    def __init__(
        self, recipe: Recipe, dataset: Dataset, fold: Fold, *, grayscale: bool, seed: int, policy: str | None = None
    ) -> None:
        self.recipe, self.grayscale, self.seed = recipe, grayscale, seed
        self.splits = {name: dataset.split(rows) for name, rows in fold.splits.items()}
        self._images, self._fold = dataset.images, fold
        self._class_count = len(dataset.classes)
        self._train = self._examples(self.splits["train"])
        self.trainer = Trainer(recipe, self._train.images, self._class_count, seed, policy)
        self._state = TrainingState.start(len(fold.train))
        self._best_epoch = 0
        self._unmirrored_accuracy: float | None = None

    def restore(self, variables: list[NDArray[Any]]) -> None:
        try:
            self.trainer.restore(variables)
        except ValueError as error:
            raise InputError(
                f"The network differs from the checkpoint's. Pass {option('overwrite', True)} to start again."
            ) from error

    def train(self, start: Snapshot, save: Callable[[Snapshot], None]) -> None:
        if start.history:
            self.restore(start.variables)
            results, visits = start.per_image
            self._state = TrainingState(results, visits, start.history, start.best_weights, start.last_epoch)

        def after_epoch() -> None:
            state = self._state
            per_image = [state.results, state.visits]
            save(Snapshot(state.history, state.last_epoch, self.trainer.state(), state.best_weights, per_image))

        validation = self._examples(self.splits["validation"]) if "validation" in self.splits else None
        self._best_epoch = fit(self.trainer, self._train, validation, self.seed, self._state, after_epoch)

    def score(self, temperature: float = 1.0) -> FoldResult:
        """Calibrate the model on the validation items, or else by `temperature`; then score it as it will be saved."""
        self._build_stock_model()
        counts = np.bincount(self.splits["train"].labels, minlength=self._class_count).tolist()
        self._calibration = replace(
            Calibration.for_counts(counts, self.recipe.rare_class_boost), temperature=temperature
        )
        validation = test = np.zeros((0, self._class_count), np.float32)
        if split := self.splits.get("validation"):
            logits = self._scorer(split, slice(None))[:, 0]
            if self.recipe.label_smoothing:
                self._calibration = self._calibration.fitted(logits, split.labels)
            validation = self._probabilities(logits)
        if split := self.splits.get("test"):
            views = self._scorer(split, slice(None))
            test = self._probabilities(views[:, 0])
            self._unmirrored_accuracy = self._accuracy(views[:, -1], split.labels)
        seconds = sum(row["seconds"] for row in self._state.history)
        return FoldResult(validation, test, self._best_epoch, self._calibration.temperature, seconds)

    def save(self, path: Path) -> SavedModel:
        self._exporter.save(path, self._calibration)
        recipe, train = self.recipe, self.splits["train"]
        sampled = np.random.default_rng(0).permutation(len(train))[:TRAINING_SAMPLE]
        summary = TrainingSummary(
            recipe=recipe.name,
            description=recipe.description,
            grayscale=self.grayscale,
            layers=layer_table(self._network),
            parameters=self._network.count_params(),
            epochs_planned=recipe.epochs,
            stopped_epoch=len(self._state.history),
            best_epoch=self._best_epoch,
            train_accuracy=self._accuracy(self._scorer(train, sampled)[:, 0], train.labels[sampled]),
            train_accuracy_items=len(sampled),
            temperature=self._calibration.temperature if recipe.label_smoothing else None,
            mirror_averaging=recipe.mirror_averaging,
            shift_averaging=recipe.shift_averaging,
            accuracy_without_mirroring=self._unmirrored_accuracy if recipe.mirror_averaging else None,
        )
        precision = self.trainer.network.dtype_policy.name
        return SavedModel(summary, pd.DataFrame(self._state.history), precision, self._example_features())

    @property
    def epochs_done(self) -> int:
        return len(self._state.history)

    def embeddings(self, rows: Rows) -> NDArray[np.float32]:
        """After `score`: what the last layer sees of some rows of the data set. Each has length 1."""
        return self._embed(self._images[rows])

    def heat_maps(self, images: Pixels, answers: NDArray[Any]) -> NDArray[np.float32] | None:
        """After `score`: where each image speaks for its class in `answers`."""

        def logits_of(variants: Pixels) -> NDArray[np.float32]:
            return self._calibration.logits(self._score_images(variants)[:, 0])

        return np.stack([occlusion_map(logits_of, *pair) for pair in zip(images, answers, strict=True)])

    @cached_property
    def _embed(self) -> Callable[[Pixels], NDArray[np.float32]]:
        return embedder(self._network, self._images.shape[1], grayscale=self.grayscale)

    def _build_stock_model(self) -> None:
        trained = stock_network(self.recipe, self.trainer.network, self.trainer.sample, self._class_count)
        self._network = self._whole_network(trained)
        self._exporter = Exporter(
            self._network,
            self.splits["train"].images.shape[1],
            grayscale=self.grayscale,
            mirror=self.recipe.mirror_averaging,
            shift=self.recipe.shift_averaging,
            gives_probabilities=self.trainer.gives_probabilities,
        )
        self._scorer = self._make_scorer(trained)

    def _probabilities(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        if not np.isfinite(logits).all():
            raise DivergedError("The trained model gives NaN. Try a lower rate or another recipe.")
        return self._calibration.probabilities(logits)

    def _accuracy(self, logits: NDArray[np.float32], labels: NDArray[Any]) -> float:
        return float((self._probabilities(logits).argmax(axis=1) == labels).mean())

    def _examples(self, split: Split) -> Examples:
        return Examples(self._inputs(split), split.labels, one_hot(np.arange(self._class_count)))

    # The rest is what training on a pretrained network's features does differently.

    def _inputs(self, split: Split) -> NDArray[Any]:
        return to_grayscale(split.images) if self.grayscale else split.images

    def _whole_network(self, trained: Any) -> Any:
        return trained

    def _make_scorer(self, trained: Any) -> Scorer:
        score = self._score_images = self._exporter.scorer()
        return lambda split, rows: score(split.images[rows])

    def _example_features(self) -> NDArray[np.float32] | None:
        return None
