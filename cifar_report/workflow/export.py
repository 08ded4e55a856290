"""`cifar-report export`: a run's model as a file that needs neither TensorFlow nor this package."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cifar_report import progress
from cifar_report.errors import InputError, RunError
from cifar_report.exporting.checking import Agreement, Reference, check
from cifar_report.exporting.description import Input, describe, name_inputs
from cifar_report.exporting.formats import FORMATS, quietly
from cifar_report.keywords import option
from cifar_report.labels.classes import positions
from cifar_report.runs.folder import EXPORT, OutputFolder, claim_folder
from cifar_report.runs.store import save_files, to_json
from cifar_report.workflow.classifiers import Classifier, classifier_of
from cifar_report.workflow.export_reference import choose_sample, reference_for
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import ExportOptions

if TYPE_CHECKING:
    from cifar_report.exporting.graph import Graph

LARGEST_FLOAT_BYTES = 30_000_000
_AIM = 0.98  # of that size, which leaves room for the operations that restore 8-bit weights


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

    The file is checked in its runtime against the run's Keras model. If they disagree, RunError is raised and
    nothing is written.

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
        sample = choose_sample(options, classifier)
        progress.note(f"Converting the model to {file_format.title}")
        with quietly():
            keras_models = [model.load() for model in classifier.models]
        reference = reference_for(sample, classifier, keras_models)
        with _converting(options.format), quietly():
            content = file_format.converter().convert(_graph(classifier, keras_models, inputs))
        content, weights, agreement = _checked_model(content, about, reference, folder)
        about["weights"] = weights
        about["agreement"] = asdict(agreement) | {"share_equal": agreement.share_equal}
        script = files("cifar_report.exporting").joinpath(EXPORT.page).read_bytes()
        save_files({file_format.file: content, EXPORT.page: script}, about, folder)
    return Export(folder.path, folder.path / file_format.file, folder.path / EXPORT.page, weights, agreement)


def _graph(classifier: Classifier, keras_models: list[Any], inputs: dict[Input, str]) -> "Graph":
    from cifar_report.exporting.graph import Part, build_graph

    parts = []
    for model, loaded in zip(classifier.models, keras_models, strict=True):
        input_name = inputs[Input(model.size, model.preprocessing)]
        columns = [int(column) for column in positions(classifier.classes, model.classes)]
        parts.append(Part(loaded, input_name, columns, model.threshold))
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
        smaller = file_format.converter().shrink(content, int(_AIM * LARGEST_FLOAT_BYTES))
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
