"""`cifar-report export`: a run's model as a file that needs neither TensorFlow nor this package."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cifar_report import progress
from cifar_report.errors import InputError, RunError
from cifar_report.exporting.checking import Agreement, Reference, check, stand_in_images
from cifar_report.exporting.description import Input, describe, name_inputs
from cifar_report.exporting.formats import FORMATS, quietly
from cifar_report.keywords import option
from cifar_report.labels.classes import positions
from cifar_report.runs.folder import EXPORT, OutputFolder, claim_folder
from cifar_report.runs.run import Run
from cifar_report.runs.store import load_run, save_files, to_json
from cifar_report.workflow.classifiers import Classifier, classifier_of
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import ExportOptions, FileName
from cifar_report.workflow.predict import predict

if TYPE_CHECKING:
    from cifar_report.exporting.graph import Graph

LARGEST_FLOAT_BYTES = 30_000_000
_MOST_THUMBNAILS = 200


@dataclass(frozen=True)
class Export:
    """What `export` wrote."""

    path: Path
    model_path: Path
    script_path: Path
    weights: str
    agreement: Agreement


@takes(ExportOptions)
def export(options: ExportOptions) -> Export:
    """Write a run's model for LiteRT or ONNX Runtime, with its description and a script that uses it.

    The file is checked in its runtime against `predict`. If they disagree, RunError is raised and nothing is written.

    Returns
    -------
    Export
        The folder's `path`, `model_path` and `script_path`; `weights`, which is "float32" or "int8"; and
        `agreement`, with `images`, `equal_answers`, `share_equal`, `largest_difference`, `limit` and `source`.

    Examples
    --------
    >>> import cifar_report
    >>> run = cifar_report.run("digits", recipe="mlp", epochs=1, image_size=8, verbose=False)
    >>> exported = cifar_report.export(run, out="shipped", verbose=False)
    >>> exported.model_path.name, exported.agreement.largest_difference < 0.001
    ('model.tflite', True)
    """
    classifier = classifier_of(options.run)
    file_format = FORMATS[options.format]
    file_format.check_libraries()
    inputs = name_inputs([Input(model.size, model.preprocessing) for model in classifier.models])
    about = describe(
        options.format,
        title=classifier.title,
        inputs=inputs,
        classes=classifier.classes,
        positive=classifier.positive,
        threshold=classifier.threshold,
        with_votes=classifier.method == "vote",
    )
    with (
        progress.verbosity(options.verbose),
        claim_folder(options.out, name="export", overwrite=options.overwrite, kind=EXPORT) as folder,
    ):
        reference = _reference(options, classifier)
        progress.note(f"Converting the model to {file_format.title}")
        with _converting(options.format), quietly():
            content = file_format.converter().convert(_graph(classifier, inputs))
        content, weights, agreement = _checked_model(content, about, reference, folder)
        about["weights"] = weights
        about["agreement"] = asdict(agreement) | {"share_equal": agreement.share_equal}
        script = files("cifar_report.exporting").joinpath(EXPORT.page).read_bytes()
        save_files({file_format.file: content, EXPORT.page: script}, about, folder)
    return Export(folder.path, folder.path / file_format.file, folder.path / EXPORT.page, weights, agreement)


def _graph(classifier: Classifier, inputs: dict[Input, str]) -> "Graph":
    from cifar_report.exporting.graph import Part, build_graph

    parts = []
    for model in classifier.models:
        input_name = inputs[Input(model.size, model.preprocessing)]
        columns = [int(column) for column in positions(classifier.classes, model.classes)]
        parts.append(Part(model.load(), input_name, columns, model.threshold))
    return build_graph(parts, with_votes=classifier.method == "vote", positive=classifier.positive)


def _checked_model(
    content: bytes, about: dict[str, Any], reference: Reference, folder: OutputFolder
) -> tuple[bytes, str, Agreement]:
    """The file to keep, the type of its weights, and its agreement."""
    file_format = FORMATS[about["format"]]

    def agreement_of(candidate: bytes, weights: str) -> Agreement:
        folder.stage({file_format.file: candidate, EXPORT.listing: to_json(about)})
        with _converting(about["format"]):
            return check(folder.staging, reference, weights)

    if len(content) > LARGEST_FLOAT_BYTES:
        smaller = file_format.converter().shrink(content)
        agreement = agreement_of(smaller, "int8")
        if agreement.is_close_enough:
            return smaller, "int8", agreement
        progress.warn(f"The weights stay float32, and the file large. With 8 bits, {agreement}.")
    agreement = agreement_of(content, "float32")
    if not agreement.is_close_enough:
        raise RunError(
            f"The {file_format.title} model disagrees with the run's, so nothing was written: {agreement}. "
            + _way_out(about["format"])
        )
    return content, "float32", agreement


@contextmanager
def _converting(format_name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, RunError, OSError, MemoryError):
        raise
    except Exception as error:  # converters and runtimes each fail in many ways
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        title = FORMATS[format_name].title
        raise RunError(f"{title} cannot take this model ({cause}). {_way_out(format_name)}") from error


def _way_out(format_name: str) -> str:
    others = " or ".join(option("format", name) for name in FORMATS if name != format_name)
    return f"Try {others}, or use the run's Keras model."


def _reference(options: ExportOptions, classifier: Classifier) -> Reference:
    if options.check_images:
        return _reference_of_files(options.run, options.check_images)
    run = load_run(options.run.path if isinstance(options.run, Run) else options.run)
    if run.images is not None and len(run.images.test):
        source = "thumbnails from the run"
        chosen = np.random.default_rng(0).permutation(len(run.images.test))[:_MOST_THUMBNAILS]
        thumbnails = run.images.test[chosen]
        images = np.broadcast_to(thumbnails, (*thumbnails.shape[:3], 3)).copy()
    else:
        source = "parts of scikit-learn's two sample photos"
        images = stand_in_images(max(model.size for model in classifier.models))
        progress.warn(
            f"The run holds no images, so the check uses {source}. To check on yours, pass {option('check_images')}."
        )
    return _reference_from(source, list(images), predict(run, images, verbose=options.verbose))


def _reference_of_files(run: FileName | Run, names: FileName | Sequence[FileName]) -> Reference:
    table = predict(run, names, verbose=False)
    unread = table[table["problem"].notna()]
    if len(unread):
        first = f"{unread['id'].iloc[0]}: {unread['problem'].iloc[0]}"
        if len(unread) == len(table):
            raise InputError(f"Cannot read {first}. Give {option('check_images')} image files, or folders of them.")
        progress.warn(f"The check leaves out {len(unread):,} of the files, such as {first}")
    table = table.drop(unread.index)
    return _reference_from("images that were named", table["id"].tolist(), table)


def _reference_from(source: str, images: list[Any], table: Any) -> Reference:
    predicted = table["predicted"].cat
    probabilities = table[[f"p_{name}" for name in predicted.categories]].to_numpy()
    return Reference(source, images, predicted.codes.to_numpy(), probabilities)
