"""`cifar-report predict`: a run's model on new images."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.analysis.thresholds import decide
from cifar_report.analysis.voting import combine
from cifar_report.datasets.arrays import as_pixels
from cifar_report.datasets.images import THUMBNAIL_SIZE, Decoded, find_images, fit_images, read_images, read_thumbnails
from cifar_report.errors import InputError
from cifar_report.labels.classes import positions
from cifar_report.privacy import public_ids
from cifar_report.runs.folder import PREDICT, claim_folder
from cifar_report.runs.store import save_files
from cifar_report.tables.writing import table_bytes
from cifar_report.text import as_text
from cifar_report.workflow.classifiers import Classifier, Model, classifier_of, imagenet, scorer_of
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import FileName, PredictOptions

MAX_FILES = 1_000_000
_FILES_AT_ONCE = 1_000


@takes(PredictOptions)
def predict(options: PredictOptions) -> pd.DataFrame:
    """Classify images with a run's model. They are read as in its training, and its threshold is used.

    Returns
    -------
    DataFrame
        A row for each image: `id`, `predicted`, `confidence`, `p_<class>` for each class; `unsure`, if its
        confidence is below `min_confidence`; `unfamiliar`, if it is unlike the training images; and `problem`,
        which says why a file has no result.

    Examples
    --------
    >>> import cifar_report
    >>> run = cifar_report.run("digits", recipe="mlp", epochs=1, image_size=8, verbose=False)
    >>> images = cifar_report.load_data("digits").test.images[:5]
    >>> cifar_report.predict(run, images).columns[:4].tolist()
    ['id', 'predicted', 'confidence', 'p_0']
    """
    run = options.run
    with progress.verbosity(options.verbose):
        is_imagenet = run == "imagenet" and not Path("imagenet").exists()
        classifier = imagenet(options.weights) if is_imagenet else classifier_of(run)
        source, ids = _source(options.images)
        if not is_imagenet and all(model.familiarity is None for model in classifier.models):
            progress.note("This run keeps nothing to tell unfamiliar images by, so none is marked. Train it again.")
        if options.out is None:
            return _classify(classifier, source, ids, options.min_confidence)
        with claim_folder(options.out, name="predict", overwrite=options.overwrite, kind=PREDICT) as folder:
            table = _classify(classifier, source, ids, options.min_confidence)
            save_files(_files(table, classifier, source, options), {}, folder)
    return table


def classes_to_show(run: object, top: int | None) -> int:
    return top or (5 if run == "imagenet" else 3)


def _source(images: Any) -> tuple[NDArray[Any], list[str]]:
    """Pixels or paths, and an id for each."""
    if isinstance(images, np.ndarray) and images.dtype.kind not in "UO":
        is_one_image = images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3))
        pixels = as_pixels(images[None] if is_one_image else images, "images")
        return pixels, [str(index) for index in range(len(pixels))]
    paths = list_files([images] if isinstance(images, str | os.PathLike) else images)
    return np.array(paths, object), [as_text(path) for path in paths]


def _files(
    table: pd.DataFrame, classifier: Classifier, source: NDArray[Any], options: PredictOptions
) -> dict[str, bytes]:
    from cifar_report.report.predict_page import render_predicted

    preprocessing = classifier.models[0].preprocessing

    def thumbnails(rows: Any) -> Any:
        if source.ndim == 1:
            return read_thumbnails(source[rows], preprocessing)
        return fit_images(source[rows], min(THUMBNAIL_SIZE, source.shape[1]), preprocessing.fit)

    public = table.assign(id=public_ids(table["id"].tolist()))
    top = top_classes(table, classes_to_show(options.run, options.top))
    title = options.title or classifier.title
    pictures = thumbnails if options.show_images else None
    page = render_predicted(public, top, title, pictures, preprocessing.fit, classifier.seen)
    return {"predictions.csv": table_bytes(public), "predictions.html": page}


def top_classes(table: pd.DataFrame, top: int) -> list[list[tuple[str, float]]]:
    """For each row of `predict`'s table, (class, probability) with the predicted class first."""
    classes, predicted = table["predicted"].cat.categories, table["predicted"].cat.codes.to_numpy()
    scores = table[[f"p_{name}" for name in classes]].to_numpy()
    order = np.argsort(-(scores + (np.arange(len(classes)) == predicted[:, None])), axis=1, kind="stable")[:, :top]
    return [
        [(classes[c], float(row[c])) for c in best] if code >= 0 else []
        for row, best, code in zip(scores, order, predicted, strict=True)
    ]


def list_files(names: Sequence[FileName]) -> list[str]:
    files = []
    for name in names:
        path = Path(name)
        files += [str(path / file) for file in find_images(path)] if path.is_dir() else [str(path)]
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(
            f"Found {len(files):,} images. Name image files or folders, with at most {MAX_FILES:,} in all."
        )
    return files


def _classify(classifier: Classifier, source: Any, ids: list[str], min_confidence: float | None) -> pd.DataFrame:
    members, verdicts = [], []
    for model in classifier.models:
        scores, is_unfamiliar, problems = _score(model, source)
        if model.familiarity is not None:
            verdicts.append(is_unfamiliar)
        scores = scores[:, positions(classifier.classes, model.classes)]
        members.append((decide(scores, classifier.positive, model.threshold), scores))
    cut = None if classifier.threshold is None else (classifier.positive, classifier.threshold)
    predicted, probabilities = combine(members, classifier.method, cut)
    predicted[list(problems)], probabilities[list(problems)] = -1, np.nan
    table = pd.DataFrame(
        {
            "id": ids,
            "predicted": pd.Categorical.from_codes(predicted, pd.Index(classifier.classes)),
            "confidence": probabilities[np.arange(len(ids)), predicted],
        }
    )
    by_class = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classifier.classes])
    marks = pd.DataFrame({"unsure": table["confidence"] < np.float32(min_confidence or 0)})
    marks["unfamiliar"] = 2 * np.sum(verdicts, axis=0) >= max(1, len(verdicts))  # to at least half of the members
    marks.loc[list(problems), "unfamiliar"] = False
    return pd.concat([table, by_class, marks, pd.Series(problems, table.index, name="problem", dtype=object)], axis=1)


def _score(model: Model, source: Any) -> tuple[Any, NDArray[np.bool_], dict[int, str]]:
    """Files are decoded in another thread, while TensorFlow loads and then while it computes."""

    def read(start: int) -> Decoded:
        part = source[start : start + _FILES_AT_ONCE]
        if part.ndim > 1:
            return Decoded.empty(0, model.size)._replace(images=fit_images(part, model.size, model.preprocessing.fit))
        with progress.verbosity(False):
            return read_images(part, model.size, model.preprocessing)

    scores = np.zeros((len(source), len(model.classes)), np.float32)
    is_unfamiliar = np.zeros(len(source), bool)
    problems: dict[int, str] = {}
    with ThreadPoolExecutor(1) as reader, progress.bar("Predicting", len(source)) as bar:
        coming = reader.submit(read, 0)
        if len(source) == 1 and coming.result().problems:  # nothing to load TensorFlow for
            return scores, is_unfamiliar, coming.result().problems
        from cifar_report.networks.backend import explaining_memory

        score = scorer_of(model)
        for start in range(0, len(source), _FILES_AT_ONCE):
            decoded, coming = coming.result(), reader.submit(read, start + _FILES_AT_ONCE)
            rows = slice(start, start + _FILES_AT_ONCE)
            with explaining_memory():
                scores[rows], descriptions = score(decoded.images)
            if model.familiarity is not None:
                is_unfamiliar[rows] = model.familiarity.is_unfamiliar(descriptions)
            problems.update({start + index: problem for index, problem in decoded.problems.items()})
            bar.update(len(decoded.images))
    return scores, is_unfamiliar, problems
