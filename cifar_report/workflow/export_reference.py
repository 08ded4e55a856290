"""Chooses the images that an export is checked on, and gets the answers of the run's Keras model for them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.analysis.thresholds import decide
from cifar_report.analysis.voting import combine
from cifar_report.datasets.images import Pixels, fit_image, fit_images, read_images
from cifar_report.errors import InputError
from cifar_report.exporting.checking import Reference
from cifar_report.keywords import option
from cifar_report.labels.classes import positions
from cifar_report.runs.run import Run
from cifar_report.runs.store import load_run
from cifar_report.workflow.classifiers import Classifier
from cifar_report.workflow.options import ExportOptions
from cifar_report.workflow.predict import list_files

MOST_IMAGES = 200
_STAND_INS = 64


class Sample(NamedTuple):
    source: str  # what the images are, in words
    images: list[Any]  # files, or RGB pixels
    inputs: list[Pixels]  # the same images as each of the classifier's models takes them


def choose_sample(options: ExportOptions, classifier: Classifier) -> Sample:
    if options.check_images:
        return _sample_of_files(options.check_images, classifier)
    run = load_run(options.run.path if isinstance(options.run, Run) else options.run)
    if run.images is not None and len(run.images.test):
        source = "thumbnails from the run"
        thumbnails = _some_of(run.images.test)
        images = np.broadcast_to(thumbnails, (*thumbnails.shape[:3], 3)).copy()
    else:
        source = "parts of scikit-learn's two sample photos"
        images = _stand_ins(max(model.size for model in classifier.models))
        progress.warn(
            f"The run holds no images, so the check uses {source}. To check on yours, pass {option('check_images')}."
        )
    inputs = [fit_images(images, model.size, model.preprocessing.fit) for model in classifier.models]
    return Sample(source, list(images), inputs)


def reference_for(sample: Sample, classifier: Classifier, keras_models: list[Any]) -> Reference:
    """Not from `predict`, which may take a faster and rougher way than the Keras model that is converted."""
    from cifar_report.training.saved_model import batched

    members = []
    for model, loaded, pixels in zip(classifier.models, keras_models, sample.inputs, strict=True):
        if loaded.input_shape[1:] != pixels.shape[1:] or loaded.output_shape[1:] != (len(model.classes),):
            raise InputError("The model file does not belong to this run. Restore it, or train again.")
        scores = batched(loaded)(pixels)[:, positions(classifier.classes, model.classes)]
        members.append((decide(scores, classifier.positive, model.threshold), scores))
    cut = None if classifier.threshold is None else (classifier.positive, classifier.threshold)
    answers, probabilities = combine(members, classifier.method, cut)
    return Reference(sample.source, sample.images, answers, probabilities)


def _some_of(items: NDArray[Any]) -> NDArray[Any]:
    return items[np.random.default_rng(0).permutation(len(items))[:MOST_IMAGES]]


def _sample_of_files(names: Any, classifier: Classifier) -> Sample:
    paths = _some_of(np.array(list_files(names), object))
    decoded = [read_images(paths, model.size, model.preprocessing) for model in classifier.models]
    problems = {row: problem for each in decoded for row, problem in each.problems.items()}
    if problems:
        first = f"{paths[min(problems)]}: {problems[min(problems)]}"
        if len(problems) == len(paths):
            raise InputError(f"Cannot read {first}. Give {option('check_images')} image files, or folders of them.")
        progress.warn(f"The check leaves out {len(problems):,} of the files, such as {first}")
    readable = [row for row in range(len(paths)) if row not in problems]
    return Sample("the named images", list(paths[readable]), [each.images[readable] for each in decoded])


def _stand_ins(size: int) -> Pixels:
    """Squares of many sizes from the two photos that come with scikit-learn."""
    from sklearn.datasets import load_sample_images

    photos = load_sample_images().images
    random = np.random.default_rng(0)
    squares = []
    for index in range(_STAND_INS):
        photo = photos[index % len(photos)]
        height, width = photo.shape[:2]
        side = random.integers(32, height)
        top = random.integers(height - side)
        left = random.integers(width - side)
        squares.append(fit_image(photo[top : top + side, left : left + side], size, "whole"))
    return np.array(squares)
