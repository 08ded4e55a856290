"""A job whose head is solved in closed form. Each image's features are computed once, and serve every fold."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cifar_report import progress
from cifar_report.datasets.dataset import StreamedImages
from cifar_report.datasets.splits import Fold
from cifar_report.networks.pretrained import hub
from cifar_report.networks.pretrained.dinov2_weights import Layers, dinov2_layers
from cifar_report.recipe.schema import Pretrained
from cifar_report.runs import environment
from cifar_report.runs.checkpoint import FoldResult
from cifar_report.runs.schema import TrainingSummary
from cifar_report.training import solved_model
from cifar_report.training.calibration import Calibration
from cifar_report.training.familiarity import by_direction, learn_familiarity
from cifar_report.training.feature_cache import cached_features, feature_folder
from cifar_report.training.head_fitting import FittedHead, fit_head
from cifar_report.training.outcome import TRAINING_SAMPLE, SavedModel, Trained
from cifar_report.training.ridge import MAX_EXACT_ITEMS, chunks
from cifar_report.workflow.explaining import SolvedExplainer
from cifar_report.workflow.explanations import compared_rows
from cifar_report.workflow.jobs import Job

_FEATURES_VERSION = 2  # raise it when the network computes anything differently
_FEW_IMAGES = 1_500


@dataclass
class _Solution:
    """All that is wanted from the features, so that they can go before TensorFlow takes its gigabyte."""

    results: list[FoldResult]
    final: FittedHead
    embeddings: NDArray[np.float16]
    was_right: NDArray[np.bool_]  # on a sample of the training images
    example_features: NDArray[np.float32]


def solve_job(job: Job, model_path: Path) -> Trained:
    started = time.perf_counter()
    network, size, grayscale = job.recipe.network, job.image_size, bool(job.options.grayscale)
    assert isinstance(network, Pretrained)
    channels = 1 if grayscale else 3
    weights = hub.weights_file(network.backbone, job.options.weights)
    layers = dinov2_layers(weights, size, network.side)
    folder = feature_folder(network, hub.checksum(weights), size, channels, solved_model.PRECISION, _FEATURES_VERSION)
    progress.note(f"The network looks at {len(job.dataset.ids):,} images, at {network.side} pixels")
    backbone = cache(partial(_keras_backbone, layers, size, channels))
    with ThreadPoolExecutor(1) as loader:
        # TensorFlow only saves the model. Loading it meanwhile saves seconds, where there is memory to spare.
        if len(job.dataset.ids) <= _FEW_IMAGES:
            loader.submit(backbone)
        extract = solved_model.feature_function(layers, size, grayscale=grayscale)
        features = cached_features(folder, StreamedImages(job.dataset, size), extract)
    del extract
    solution = _solve(job, layers, features, started)
    del features
    model = _save(job, solution, backbone(), model_path)
    versions = environment.versions("tensorflow", "keras", "scikit-learn", "onnxruntime")
    hardware = environment.hardware() | {"training precision": model.precision}
    compared = solution.embeddings[compared_rows(job)]
    return Trained(solution.results, model, versions, hardware, solution.embeddings, compared)


def _solve(job: Job, layers: Layers, features: NDArray[Any], started: float) -> _Solution:
    parts = (solved_model.embeddings_of(features[rows]) for rows in chunks(np.arange(len(features))))
    embeddings = np.concatenate([part.astype(np.float16) for part in parts])
    explainer = SolvedExplainer(job, layers, features, embeddings)
    results = []
    for fold, fitted in zip(job.plan.folds, _fit_all(job, features), strict=True):
        validation = fitted.probabilities(features, fold.validation)
        test = fitted.probabilities(features, fold.test)
        seconds = time.perf_counter() - started
        started += seconds
        results.append(FoldResult(validation, test, 0, fitted.calibration.temperature, seconds, fitted.held_out))
        results[-1].explained = explainer.explain(fold, fitted, test)
        name = "The model to keep" if fold is job.plan.final else f"Fold {len(results)}/{len(job.plan.resamples)}"
        progress.note(f"{name}: {fitted.description}")
    train = job.plan.final.train
    sampled = np.random.default_rng(0).permutation(train)[:TRAINING_SAMPLE]
    was_right = fitted.probabilities(features, sampled).argmax(axis=1) == job.dataset.labels[sampled]
    return _Solution(results, fitted, embeddings, was_right, features[train[0]].astype(np.float32))


def _keras_backbone(layers: Layers, size: int, channels: int) -> Any:
    from cifar_report.networks.pretrained.dinov2_keras import keras_dinov2

    return keras_dinov2(layers, size, channels)


def _fit_all(job: Job, features: NDArray[Any]) -> Iterator[FittedHead]:
    """Threads gain little within small matrices, and stall on a busy machine. So two folds take one each."""
    fit = partial(_fit, job, features)
    if len(job.plan.final.train) > MAX_EXACT_ITEMS:
        yield from map(fit, job.plan.folds)
        return
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(2) as pool:
        yield from pool.map(fit, job.plan.folds)


def _fit(job: Job, features: NDArray[Any], fold: Fold) -> FittedHead:
    labels = job.dataset.labels[fold.train]
    counts = np.bincount(labels, minlength=len(job.dataset.classes)).tolist()
    boosts = Calibration.for_counts(counts, job.recipe.rare_class_boost).offsets
    return fit_head(features, fold.train, labels, job.groups[fold.train], boosts, job.options.seed or 0)


def _save(job: Job, solution: _Solution, backbone: Any, path: Path) -> SavedModel:
    from cifar_report.training.layer_table import layer_table
    from cifar_report.training.saved_model import Exporter

    grayscale, fitted = bool(job.options.grayscale), solution.final
    network = solved_model.whole_network(backbone, fitted.head)
    exporter = Exporter(
        network, job.image_size, grayscale=grayscale, mirror=False, shift=False, gives_probabilities=False
    )
    exporter.save(path, fitted.calibration)
    familiarity = learn_familiarity(
        lambda rows: solution.embeddings[rows].astype(np.float32),
        by_direction,
        job.plan.final.train,
        job.dataset.labels,
        job.groups,
    )
    familiarity.add_to(path)
    summary = TrainingSummary(
        recipe=job.recipe.name,
        description=job.recipe.description,
        grayscale=grayscale,
        layers=layer_table(network),
        parameters=network.count_params(),
        epochs_planned=0,
        stopped_epoch=0,
        best_epoch=0,
        train_accuracy=float(solution.was_right.mean()),
        train_accuracy_items=len(solution.was_right),
        temperature=fitted.calibration.temperature,
        head=fitted.description,
    )
    return SavedModel(summary, None, solved_model.PRECISION, solution.example_features)
