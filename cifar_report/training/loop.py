"""The one training loop: epochs, validation, early stopping."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.errors import DivergedError
from cifar_report.training.batches import augmented_batches, choose_batches, steps_in_epoch
from cifar_report.training.trainer import Trainer


class Examples(NamedTuple):
    images: NDArray[Any]
    labels: NDArray[np.integer[Any]]
    one_hot: NDArray[np.float32]  # a row for each class; a row for each image would be large with many classes


@dataclass
class TrainingState:
    """All that the next epoch depends on, besides the trainer's own state."""

    results: NDArray[np.float32]  # each image's loss and whether it was right, when last trained on
    visits: NDArray[np.int32]
    history: list[dict[str, float]] = field(default_factory=list)
    best_weights: list[NDArray[Any]] = field(default_factory=list)
    last_epoch: int | None = None  # set once early stopping has decided

    @classmethod
    def start(cls, count: int) -> "TrainingState":
        return cls(np.zeros((2, count), np.float32), np.zeros(count, np.int32))

    @property
    def best_epoch(self) -> int:
        """Losses are comparable only at one image size, so earlier sizes do not count."""
        latest = takewhile(lambda row: row["image_scale"] == self.history[-1]["image_scale"], reversed(self.history))
        return int(min(latest, key=lambda row: (row["val_loss"], row["epoch"]))["epoch"])


def fit(
    trainer: Trainer,
    train: Examples,
    validation: Examples | None,
    seed: int,
    state: TrainingState,
    after_epoch: Callable[[], None],
) -> int:
    """Train on from `state`. Returns the epoch whose weights the network ends with."""
    recipe = trainer.recipe
    steps = np.cumsum([0, *(steps_in_epoch(recipe, len(train.labels), e + 1) for e in range(recipe.epochs))])
    # Small images come first and cost less, which the time left allows for.
    scales = np.array(recipe.scales)[np.arange(steps[-1]) * len(recipe.scales) // steps[-1]]
    work = np.cumsum([0, *scales**2])
    with progress.bar("Training", work[-1] - work[steps[len(state.history)]]) as bar:
        while (epoch := len(state.history) + 1) <= (state.last_epoch or recipe.epochs):
            started = time.perf_counter()
            bar.set_description_str(f"Epoch {epoch}/{recipe.epochs}", refresh=False)
            first, end = steps[epoch - 1], steps[epoch]
            is_annealing_epoch = epoch == state.last_epoch
            batches = choose_batches(recipe, state.results[0], seed, epoch)
            images = augmented_batches(train.images, batches, state.visits, recipe, seed, epoch)
            for step, rows, batch in zip(range(first, end), batches, images, strict=True):
                rate = recipe.optimizer.rate_at(step, epoch, step / steps[-1]) if recipe.optimizer else 0.0
                if is_annealing_epoch:
                    rate *= (end - step) / (end - first)
                results = trainer.step(batch, train.one_hot[train.labels[rows]], rate, scales[step])
                _require_finite(results[0].sum(), "loss", epoch)
                state.results[:, rows] = results
                state.visits[rows] += 1
                bar.update(work[step + 1] - work[step] - 1e-9)
            row = {
                "epoch": epoch,
                "loss": float(state.results[0].mean()),
                "accuracy": float(state.results[1].mean()),
            }
            scale = float(scales[end - 1])
            if validation is not None:
                row["val_loss"], row["val_accuracy"] = _measure(trainer, validation, scale)
                _require_finite(row["val_loss"], "validation loss", epoch)
            row |= {"learning_rate": trainer.rate, "image_scale": scale, "seconds": time.perf_counter() - started}
            state.history.append(row)
            if recipe.patience is not None:
                _update_early_stopping(trainer, state, recipe.patience, may_stop=scales[first] == scales[-1])
            after_epoch()
            pace = state.history[-1]["seconds"] / (work[end] - work[first])
            left = pace * (work[steps[state.last_epoch or recipe.epochs]] - work[end])
            progress.note(_epoch_line(state.history[-1], recipe.epochs, left))
    if recipe.patience is None:
        return len(state.history)
    trainer.network.set_weights(state.best_weights)
    if len(state.history) < recipe.epochs:
        progress.note(f"Stopped early: the validation loss was lowest in epoch {state.best_epoch}, which is kept.")
    return state.best_epoch


def _update_early_stopping(trainer: Trainer, state: TrainingState, patience: int, *, may_stop: bool) -> None:
    """`may_stop` is False while training is on reduced images, whose validation loss says little."""
    epoch, recipe = len(state.history), trainer.recipe
    if state.best_epoch == epoch:
        state.best_weights = trainer.network.get_weights()
    elif may_stop and epoch - state.best_epoch >= patience and state.last_epoch is None:
        # Stopping at a high learning rate leaves noisy weights, so one more epoch brings the rate to 0.
        anneals = recipe.optimizer is not None and recipe.optimizer.anneal_from is not None
        state.last_epoch = min(epoch + anneals, recipe.epochs)


def _measure(trainer: Trainer, examples: Examples, scale: float) -> tuple[float, float]:
    batch = trainer.measuring_batch(scale)
    parts = [slice(start, start + batch) for start in range(0, len(examples.labels), batch)]
    results = [trainer.measure(examples.images[part], examples.one_hot[examples.labels[part]], scale) for part in parts]
    loss, accuracy = np.hstack(results).mean(axis=1, dtype=np.float64)
    return float(loss), float(accuracy)


def _require_finite(value: float, name: str, epoch: int) -> None:
    if not math.isfinite(value):
        raise DivergedError(
            f"The {name} became {value} in epoch {epoch}, so training stopped. Try a lower rate or another recipe."
        )


def _epoch_line(row: dict[str, float], epochs: int, seconds_left: float) -> str:
    line = f"Epoch {row['epoch']:>{len(str(epochs))}}/{epochs}  loss {row['loss']:.3f}  accuracy {row['accuracy']:.1%}"
    if "val_loss" in row:
        line += f"  validation {row['val_loss']:.3f}, {row['val_accuracy']:.1%}"
    return line + (f"  about {progress.duration(seconds_left)} left" if seconds_left else "")
