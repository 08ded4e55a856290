"""`cifar-report evaluate`: from any model's predictions to a run folder with its report."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cifar_report import metrics, progress
from cifar_report.analysis.selection import keep_thumbnails
from cifar_report.datasets.images import read_images, read_thumbnails
from cifar_report.datasets.sources import load_data, resolve_source
from cifar_report.errors import InputError
from cifar_report.keywords import flag
from cifar_report.predictions.files import Found, find_predictions, is_file, read_classes
from cifar_report.predictions.matching import Matched, image_paths, match, rows_in_data
from cifar_report.privacy import public_path
from cifar_report.progress import Stopwatch
from cifar_report.runs import DataSummary, Images, Predictions, Run, RunInfo, claim_folder, environment
from cifar_report.text import as_text
from cifar_report.workflow.report import publish
from cifar_report.workflow.requirements import check_rules, enforce, parse_rules

PathLike = str | os.PathLike[str]


def evaluate(
    file: PathLike,
    *,
    truth: PathLike | None = None,
    predicted: str | None = None,
    scores: str | None = None,
    classes: PathLike | Sequence[str] | None = None,
    positive: Any = None,
    data: Any = None,
    image_root: PathLike | None = None,
    images: bool = True,
    title: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    require: Sequence[str] = (),
    verbose: bool = True,
) -> Run:
    """Write a run folder and a report for a table or an .npy file of predictions. It needs no TensorFlow.

    The arguments are the options of `cifar-report evaluate`; `image_root` is its `--images`.
    """
    path, rules, stopwatch = Path(file), parse_rules(require), Stopwatch()
    truth, positive = (None if value is None else str(value) for value in (truth, positive))
    if data is not None and image_root is not None:
        raise InputError("--data and --images both say where the images are. Pass one of them.")
    source = None if data is None else resolve_source(data)
    inputs = [Path(name) for name in (path, truth, classes) if isinstance(name, str | os.PathLike) and is_file(name)]
    with (
        progress.verbosity(verbose),
        claim_folder(out, name="evaluate", overwrite=overwrite, inputs=inputs) as folder,
    ):
        dataset = None if source is None else load_data(source)
        listed = read_classes(classes) if classes is not None else dataset.classes if dataset else None
        found = find_predictions(path, truth, predicted, scores, listed)
        if found.taken:
            progress.note(f"Took {'; '.join(found.taken)}.")
        matched = match(found, listed, positive)
        for note in matched.notes:
            (progress.warn if note.startswith("Dropped") else progress.note)(note)
        check_rules(rules, matched.classes, has_scores=matched.probabilities is not None)
        test = Predictions(matched.ids, matched.actual, matched.predicted, matched.probabilities)
        counts = {"test": np.bincount(test.actual, minlength=len(matched.classes)).tolist()}
        summary, thumbnails = DataSummary(as_text(path.name), "Predictions made elsewhere.", "", counts), None
        if dataset is not None:
            rows = rows_in_data(matched, dataset)
            test.ids, summary.name, summary.description = (
                dataset.test.ids[rows],
                dataset.name,
                dataset.description,
            )
            summary.benchmark = dataset.benchmark if len(rows) == len(dataset.test) else None
            if images:
                thumbnails = keep_thumbnails(test, len(matched.classes), lambda at: dataset.test.thumbnails(rows[at]))
        elif image_root is not None and images:
            thumbnails = _photos(Path(image_root), found, matched, test, summary)
        del found  # the file's text is several times the size of its numbers
        summary.fingerprint = hashlib.sha256(
            msgspec.json.encode([matched.classes, test.ids.tolist()]) + test.actual.tobytes()
        ).hexdigest()
        stopwatch.lap("reading")
        statistics = metrics.summarize(test.actual, test.predicted, test.probabilities, matched.classes, positive)
        stopwatch.lap("scoring")
        given = {
            "truth": truth,
            "predicted": predicted,
            "scores": scores,
            "classes": classes,
            "positive": positive,
        }
        settings = _settings({**given, "data": source, "images": image_root and Path(image_root)}, inputs)
        words = [word for name, value in settings.items() for word in (flag(name), value)]
        info = RunInfo(
            kind="evaluated",
            title=title or as_text(path.name),
            created=environment.now(),
            command=shlex.join(
                ["cifar-report", "evaluate", public_path(path), *words, *([] if images else ["--no-images"])]
            ),
            classes=matched.classes,
            settings={"file": public_path(path), **settings},
            data=summary,
            versions=environment.versions(),
            hardware=environment.hardware(),
            seconds=stopwatch.seconds,
            positive=positive if len(matched.classes) == 2 else None,
            notes=matched.notes,
        )
        finished = Run(folder.path, info, test, statistics, images=thumbnails)
        publish(finished, folder)
    return enforce(rules, finished)


def _settings(given: dict[str, Any], inputs: list[Path]) -> dict[str, str]:
    def shown(value: Any) -> str:
        if isinstance(value, str | os.PathLike):
            is_path = not isinstance(value, str) or Path(value) in inputs
            return public_path(Path(value)) if is_path else str(value)
        return ",".join(value) if isinstance(value, list | tuple) and all(isinstance(v, str) for v in value) else "…"

    return {name: shown(value) for name, value in given.items() if value is not None}


def _photos(root: Path, found: Found, matched: Matched, test: Predictions, summary: DataSummary) -> Images:
    names = image_paths(found, matched)
    images = keep_thumbnails(test, len(matched.classes), lambda rows: read_thumbnails([root / n for n in names[rows]]))
    # A file that could not be read comes back black, so only those need a second look.
    black = np.flatnonzero(~images.test.any(axis=(1, 2, 3)))
    problems = read_images([root / name for name in names[images.test_rows[black]]], 1).problems
    summary.broken = [(test.ids[images.test_rows[black[index]]], problem) for index, problem in problems.items()]
    if len(problems) == len(images.test):
        raise InputError(f"No image can be read under {root}; {': '.join(summary.broken[0])}. Check --images.")
    if problems:
        progress.warn(f"{len(problems):,} images cannot be shown; {': '.join(summary.broken[0])}")
    lost = black[list(problems)]
    return Images(np.delete(images.test_rows, lost), np.delete(images.test, lost, axis=0))
