"""`cifar-report predict`: a run's model on new images."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cifar_report import progress
from cifar_report.analysis.voting import combine
from cifar_report.datasets.arrays import as_pixels
from cifar_report.datasets.images import Decoded, find_images, fit_images, read_images, read_thumbnails
from cifar_report.errors import InputError
from cifar_report.labels.classes import positions
from cifar_report.privacy import public_ids
from cifar_report.runs import Run, claim_folder
from cifar_report.runs.folder import PREDICT
from cifar_report.runs.store import save_files
from cifar_report.tables.writing import table_bytes
from cifar_report.text import as_text
from cifar_report.workflow.classifiers import Classifier, Model, PathLike, classifier_of, imagenet

MAX_FILES = 1_000_000
_FILES_AT_ONCE = 1_000


def predict(
    run: PathLike | Run,
    images: Any,
    *,
    top: int = 3,
    weights: PathLike | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    title: str | None = None,
    show_images: bool = True,
    verbose: bool = True,
) -> pd.DataFrame:
    """Classify files, folders or an array of images with a run's model, or with "imagenet".

    Returns a row for each image: id, predicted, confidence, p_<class> for each class, and `problem`,
    which says why a file has no result. `out` also gets predictions.csv and predictions.html, which
    shows the `top` classes of each.
    """
    if top < 1:
        raise InputError(f"--top must be at least 1; got {top}.")
    with progress.verbosity(verbose):
        classifier = imagenet(weights) if run == "imagenet" and not Path(run).exists() else classifier_of(run)
        if isinstance(images, np.ndarray) and images.dtype.kind not in "UO":
            one_photo = images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3))
            source: Any = as_pixels(images[None] if one_photo else images, "images")
            ids = [str(index) for index in range(len(source))]
        else:
            source = np.array(_list_files([images] if isinstance(images, str | os.PathLike) else images), object)
            ids = [as_text(path) for path in source]
        claim = nullcontext() if out is None else claim_folder(out, name="predict", overwrite=overwrite, layout=PREDICT)
        with claim as folder:
            table = _classify(classifier, source, ids)
            if folder is not None:
                from cifar_report.report.predict_page import render_predicted

                def thumbnails(rows: Any) -> Any:
                    return (
                        read_thumbnails(source[rows])
                        if source.ndim == 1
                        else fit_images(source[rows], min(128, source.shape[1]))
                    )

                shown = table.assign(id=public_ids(ids))
                page = render_predicted(
                    shown,
                    top_classes(table, top),
                    title or classifier.title,
                    thumbnails if show_images else None,
                )
                save_files({"predictions.csv": table_bytes(table), "predictions.html": page}, {}, folder)
    return table


def top_classes(table: pd.DataFrame, top: int) -> list[list[tuple[str, float]]]:
    """For each row of `predict`'s table, (class, probability) with the predicted class first."""
    classes, predicted = table["predicted"].cat.categories, table["predicted"].cat.codes.to_numpy()
    scores = table[[f"p_{name}" for name in classes]].to_numpy()
    order = np.argsort(-(scores + (np.arange(len(classes)) == predicted[:, None])), axis=1, kind="stable")[:, :top]
    return [
        [(classes[c], float(row[c])) for c in best] if code >= 0 else []
        for row, best, code in zip(scores, order, predicted, strict=True)
    ]


def _list_files(names: Sequence[PathLike]) -> list[str]:
    files = []
    for name in names:
        path = Path(name)
        files += [str(path / file) for file in find_images(path)] if path.is_dir() else [str(path)]
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(
            f"Found {len(files):,} images. Name image files or folders, with at most {MAX_FILES:,} in all."
        )
    return files


def _classify(classifier: Classifier, source: Any, ids: list[str]) -> pd.DataFrame:
    members = []
    for model in classifier.models:
        scores, problems = _score(model, source)
        scores = scores[:, positions(classifier.classes, model.classes)]
        members.append((scores.argmax(axis=1), scores))
    predicted, probabilities = combine(members, classifier.method)
    predicted[list(problems)], probabilities[list(problems)] = -1, np.nan
    table = pd.DataFrame(
        {
            "id": ids,
            "predicted": pd.Categorical.from_codes(predicted, pd.Index(classifier.classes)),
            "confidence": probabilities[np.arange(len(ids)), predicted],
        }
    )
    by_class = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classifier.classes])
    return pd.concat([table, by_class, pd.Series(problems, table.index, "str", "problem")], axis=1)


def _score(model: Model, source: Any) -> tuple[Any, dict[int, str]]:
    """Files are decoded in another thread, while TensorFlow loads and then while it computes."""

    def read(start: int) -> Decoded:
        part = source[start : start + _FILES_AT_ONCE]
        with progress.verbosity(False):
            return (
                read_images(part, model.size)
                if part.ndim == 1
                else Decoded(fit_images(part, model.size), np.zeros(0, int), {})
            )

    scores = np.zeros((len(source), len(model.classes)), np.float32)
    problems: dict[int, str] = {}
    with ThreadPoolExecutor(1) as reader, progress.bar("Predicting", len(source)) as bar:
        coming = reader.submit(read, 0)
        if len(source) == 1 and coming.result().problems:  # nothing to load TensorFlow for
            return scores, coming.result().problems
        from cifar_report.training.saved_model import batched

        loaded = model.load()
        if loaded.input_shape[1:] != (model.size, model.size, 3) or loaded.output_shape[1:] != (len(model.classes),):
            raise InputError("The model file does not belong to this run. Restore it, or train again.")
        call = batched(loaded)
        for start in range(0, len(source), _FILES_AT_ONCE):
            decoded, coming = coming.result(), reader.submit(read, start + _FILES_AT_ONCE)
            scores[start : start + _FILES_AT_ONCE] = call(decoded.images)
            problems.update({start + index: problem for index, problem in decoded.problems.items()})
            bar.update(len(decoded.images))
    return scores, problems
