"""Trains the folds of a job, here or on a cluster's worker."""

import statistics
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.datasets.splits import Fold, Rows
from cifar_report.networks.pretrained import hub
from cifar_report.recipe.schema import Pretrained, Recipe
from cifar_report.runs import environment
from cifar_report.runs.checkpoint import Checkpoint, FoldResult, Snapshot
from cifar_report.training.familiarity import by_spread, learn_familiarity, picture_statistics
from cifar_report.training.outcome import Trained
from cifar_report.training.ridge import Floats, chunks
from cifar_report.workflow.explaining import explain_session
from cifar_report.workflow.explanations import compared_rows
from cifar_report.workflow.jobs import Job
from cifar_report.workflow.solving import solve_job

if TYPE_CHECKING:
    from cifar_report.training.session import Session

SaveCheckpoint = Callable[[], None]

_ONE_AT_A_TIME = threading.Lock()  # Keras keeps its seed and precision for the whole process


def new_checkpoint(job: Job, options: dict[str, object] | None = None) -> Checkpoint:
    return Checkpoint(options or {}, job.settings, job.summary.fingerprint, alerts=job.alerts)


def train_job(job: Job, model_path: Path, state: Checkpoint, save: SaveCheckpoint) -> Trained:
    """Go on from `state`, which is brought up to date and saved after each epoch."""
    if job.recipe.is_solved:  # its work is in the features, and their cache resumes
        with _ONE_AT_A_TIME:
            return solve_job(job, model_path)
    for index in range(len(state.finished_folds), len(job.plan.resamples)):
        result = train_resample(job, index, state, save)
        state.finished_folds.append(result)
        state.snapshot = Snapshot()
        save()
    return train_final(job, model_path, state, save)


def train_resample(job: Job, index: int, state: Checkpoint, save: SaveCheckpoint) -> FoldResult:
    from cifar_report.networks.backend import explaining_memory

    fold = job.plan.resamples[index]
    progress.note(f"Fold {index + 1}/{len(job.plan.resamples)}")
    with _ONE_AT_A_TIME, explaining_memory():
        session = _train(job, job.recipe, fold, state, save)
        result = session.score()
        result.explained = explain_session(job, fold, session, result.test)
    return result


def train_final(job: Job, model_path: Path, state: Checkpoint, save: SaveCheckpoint) -> Trained:
    """After folds, the model holds nothing back. It takes its number of epochs and its temperature from them."""
    from cifar_report.networks.backend import device_name, explaining_memory

    recipe, temperature, earlier = job.recipe, 1.0, state.finished_folds
    if earlier:
        progress.note("The model to keep, on all training images")
        temperature = statistics.geometric_mean(result.temperature for result in earlier)
        anneals = recipe.optimizer is not None and recipe.optimizer.anneal_from is not None
        epochs = recipe.epochs if anneals else statistics.median_high(result.best_epoch for result in earlier)
        recipe = replace(recipe, epochs=epochs, patience=None)
    with _ONE_AT_A_TIME, explaining_memory():
        session = _train(job, recipe, job.plan.final, state, save)
        result = session.score(temperature)
        model = session.save(model_path)
        result.explained = explain_session(job, job.plan.final, session, result.test)
        compared = _compared_embeddings(job, session)
    _add_familiarity(job, model_path)
    hardware = environment.hardware(device_name()) | {"training precision": model.precision}
    versions = environment.versions("tensorflow", "keras", "scikit-learn")
    return Trained([*earlier, result], model, versions, hardware, compared_embeddings=compared)


def _compared_embeddings(job: Job, session: "Session") -> NDArray[np.float16]:
    """Each fold's model has a space of its own, so all items are compared in the final model's."""
    return session.embeddings(compared_rows(job)).astype(np.float16)


def _add_familiarity(job: Job, model_path: Path) -> None:
    def describe(rows: Rows) -> Floats:
        parts = (job.dataset.images[chunk] for chunk in chunks(rows))
        return np.concatenate([picture_statistics(part, grayscale=bool(job.options.grayscale)) for part in parts])

    learn_familiarity(describe, by_spread, job.plan.final.train, job.dataset.labels, job.groups).add_to(model_path)


def _train(job: Job, recipe: Recipe, fold: Fold, state: Checkpoint, save: SaveCheckpoint) -> "Session":
    from cifar_report.networks.backend import training_precision
    from cifar_report.training.session import Session
    from cifar_report.training.transfer import TransferSession

    grayscale, seed, policy = bool(job.options.grayscale), job.options.seed or 0, job.precision or training_precision()
    session: Session
    if isinstance(recipe.network, Pretrained):
        weights = hub.weights_file(recipe.network.backbone, job.options.weights)
        session = TransferSession(recipe, job.dataset, fold, weights, grayscale=grayscale, seed=seed, policy=policy)
    else:
        session = Session(recipe, job.dataset, fold, grayscale=grayscale, seed=seed, policy=policy)
    # A user's model is trained in place, and would remember the items that the next fold is scored on.
    if job.plan.resamples and callable(recipe.network):
        state.first_variables = state.first_variables or session.trainer.state()
        session.restore(state.first_variables)

    def after_epoch(snapshot: Snapshot) -> None:
        state.snapshot = snapshot
        save()

    session.train(state.snapshot, after_epoch)
    return session
