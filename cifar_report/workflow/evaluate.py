"""`cifar-report evaluate`: from any model's predictions to a run folder with its report."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cifar_report import progress
from cifar_report.analysis.slices import slice_rows
from cifar_report.analysis.thresholds import ThresholdRequest, at_threshold, choose_positive, parse_threshold
from cifar_report.datasets.sources import load_data, resolve_source
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.predictions.files import is_file
from cifar_report.predictions.reader import PredictionTable, read_predictions
from cifar_report.privacy import public_path
from cifar_report.progress import Stopwatch
from cifar_report.runs import environment
from cifar_report.runs.folder import claim_folder
from cifar_report.runs.run import Run
from cifar_report.runs.schema import DataSummary, RunInfo, Settings, Threshold
from cifar_report.tables.groups import given_groups, with_groups
from cifar_report.workflow.attaching import attach_data, attach_photos
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import EvaluateOptions
from cifar_report.workflow.repeating import repeat_command, shown
from cifar_report.workflow.report import publish
from cifar_report.workflow.requirements import check_rules, enforce, parse_rules


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Run:
    """Write a run folder and a report for any model's predictions. It needs no TensorFlow.

    Returns
    -------
    Run

    Examples
    --------
    >>> import cifar_report
    >>> import pandas as pd
    >>> table = pd.DataFrame({"actual": ["cat", "dog", "dog"], "p_cat": [0.9, 0.2, 0.6], "p_dog": [0.1, 0.8, 0.4]})
    >>> round(cifar_report.evaluate(table, verbose=False).accuracy, 2)
    0.67
    >>> cifar_report.evaluate([[0.9, 0.1], [0.2, 0.8]], truth=[0, 1], classes=["cat", "dog"], verbose=False).accuracy
    1.0
    """
    rules, threshold, stopwatch = parse_rules(options.require), parse_threshold(options.threshold), Stopwatch()
    if threshold is not None and threshold.statistic:
        raise InputError(
            "A cut that is chosen on the very items that it is scored on flatters them. "
            f"Choose it on other items, and pass the number, as in {option('threshold', 0.3)}."
        )
    if options.data is not None and options.image_root is not None:
        raise InputError(
            f"{option('data')} and {option('image_root')} both say where the images are. Pass one of them."
        )
    options = _with_paths(options)
    inputs = [value for value in (options.file, options.truth, options.classes) if isinstance(value, Path)]
    with (
        progress.verbosity(options.verbose),
        claim_folder(options.out, name="evaluate", overwrite=options.overwrite, inputs=inputs) as folder,
    ):
        finished = _read(options, threshold, folder.path)
        check_rules(rules, finished.classes, finished.info.positive, has_scores=finished.test.probabilities is not None)
        stopwatch.lap("reading")
        finished.info.seconds = stopwatch.seconds
        publish(finished, folder)
    return enforce(rules, finished)


def _with_paths(options: EvaluateOptions) -> EvaluateOptions:
    """The options with Paths for those that name files. Other text is a column, or a list of classes."""
    paths: dict[str, Any] = {}
    for name in ("file", "image_root", "truth", "classes"):
        value = getattr(options, name)
        is_path = isinstance(value, str) and (name in ("file", "image_root") or is_file(value))
        if is_path or isinstance(value, os.PathLike):
            paths[name] = Path(value)
    return replace(options, data=None if options.data is None else resolve_source(options.data), **paths)


def _read(options: EvaluateOptions, threshold: ThresholdRequest | None, path: Path) -> Run:
    dataset = None if options.data is None else load_data(options.data)
    given: Any = options  # `_with_paths` has narrowed their types
    table = read_predictions(
        given.file,
        truth=given.truth,
        predicted=options.predicted,
        scores=options.scores,
        classes=given.classes if dataset is None or options.classes is not None else dataset.classes,
        positive=None if options.positive is None else str(options.positive),
        encoding=options.encoding,
        with_paths=options.image_root is not None,
    )
    positive, about_positive = choose_positive(table.classes, options.positive, threshold)
    run = Run(path, _info(options, table, positive), table.items, table.answers, resamples=table.resamples)
    if threshold is not None:
        _apply_threshold(run, threshold)
    if dataset is not None:
        attach_data(run, table, dataset, images=options.images)
    elif options.image_root is not None and options.images:
        attach_photos(run, table, Path(options.image_root))
    groups = given_groups(run.items, options.group)
    run.items = with_groups(run.items, groups.names)
    run.info.settings.group = groups.source
    run.info.data.grouping = None if groups.names is None else "given"
    for column in options.by:
        slice_rows(run.items, column)  # refuses a wrong one before anything is written
    for notice in (*table.notices, *groups.notices, *about_positive):
        notice.show()
        run.info.notes.append(notice.text)
    identity = msgspec.json.encode([run.classes, run.test.ids.tolist()]) + run.test.actual.tobytes()
    run.info.data.fingerprint = hashlib.sha256(identity).hexdigest()
    return run


def _apply_threshold(run: Run, request: ThresholdRequest) -> None:
    if run.test.probabilities is None:
        raise InputError(f"{option('threshold')} needs scores, and there are only labels. Add a score column.")
    positive = run.info.positive_column
    run.test = at_threshold(run.test, positive, request.number)
    run.resamples = {name: at_threshold(fold, positive, request.number) for name, fold in run.resamples.items()}
    run.info.threshold = Threshold(request.number)
    run.info.settings.threshold = str(request)


def _info(options: EvaluateOptions, table: PredictionTable, positive: str | None) -> RunInfo:
    name = public_path(options.file.absolute()) if isinstance(options.file, Path) else "Your predictions"
    counts = np.bincount(table.answers.actual, minlength=len(table.classes)).tolist()
    settings = Settings(
        file=_as_text(options.file),
        truth=_as_text(options.truth),
        predicted=options.predicted,
        scores=options.scores,
        classes=_as_text(options.classes),
        data=_as_text(options.data),
        images=_as_text(options.image_root),
        encoding=options.encoding,
        by=list(options.by) or None,
        positive=_as_text(options.positive),
    )
    return RunInfo(
        kind="evaluated",
        title=options.title or name,
        created=environment.now(),
        command=repeat_command("evaluate", options),
        classes=table.classes,
        settings=settings,
        data=DataSummary(name, "Predictions made elsewhere.", "", {"test": counts}),
        versions=environment.versions(),
        hardware=environment.hardware(),
        seconds={},
        positive=positive,
    )


def _as_text(value: object) -> str | None:
    if value is None:
        return None
    public = shown(value)
    return "…" if public is ... else ",".join(public) if isinstance(public, list) else str(public)
