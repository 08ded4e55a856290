"""`cifar-report ensemble`: several runs as one."""

import shutil
from dataclasses import replace

import numpy as np

from cifar_report import progress
from cifar_report.analysis.alignment import align, have_same_folds, joined, name_runs, pooled_images, shared_validation
from cifar_report.analysis.narrowing import on_same_items
from cifar_report.analysis.paired_tests import against_best_member
from cifar_report.analysis.voting import Answers, Method, accuracy_by_size, combine
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.predictions.record import Predictions
from cifar_report.runs import environment
from cifar_report.runs.folder import OutputFolder, claim_folder
from cifar_report.runs.run import Run
from cifar_report.runs.schema import EnsembleSummary, Leaks, Member, RunInfo, Settings, Threshold
from cifar_report.runs.store import check_model_file, load_runs
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import EnsembleOptions
from cifar_report.workflow.repeating import repeat_command
from cifar_report.workflow.report import publish
from cifar_report.workflow.requirements import check_rules, enforce, parse_rules

MAX_MEMBERS = 32


@takes(EnsembleOptions)
def ensemble(options: EnsembleOptions) -> Run:
    """Combine runs on the same test items into a run folder of its own, which `predict` can use.

    Returns
    -------
    Run

    Examples
    --------
    >>> import cifar_report
    >>> truth = ["cat", "dog", "dog"]
    >>> guesses = (["cat", "dog", "cat"], ["cat", "cat", "dog"], ["dog", "dog", "dog"])
    >>> runs = [cifar_report.evaluate(guess, truth=truth, verbose=False) for guess in guesses]
    >>> cifar_report.ensemble(runs, method="vote").accuracy
    1.0
    """
    rules = parse_rules(options.require)
    with progress.verbosity(options.verbose):
        runs = on_same_items(load_runs(options.runs, images=options.images))
    names, method = name_runs(runs), options.method
    _check_members(runs, names, method)
    tests, info = align(runs, names), _info(runs, names, options)
    cut = (info.positive_column, info.threshold.value) if info.threshold else None

    def combined(members: list[Predictions]) -> Predictions:
        predicted, mean = combine([_answers(member, len(info.classes)) for member in members], method, cut)
        scored = all(member.probabilities is not None for member in members)
        return Predictions(members[0].ids, members[0].actual, predicted.astype(np.int32), mean if scored else None)

    test, validations = combined(tests), shared_validation(runs)
    check_rules(rules, info.classes, info.positive, has_scores=test.probabilities is not None)
    inputs = [run.path / name for run in runs for name in run.info.files]
    with (
        progress.verbosity(options.verbose),
        claim_folder(options.out, name="ensemble", overwrite=options.overwrite, inputs=inputs) as folder,
    ):
        members = [_member(run, names[index], index + 1, folder) for index, run in enumerate(runs)]
        curve = accuracy_by_size([_answers(each, len(info.classes)) for each in tests], test.actual, method, cut)
        info.ensemble = EnsembleSummary(method, members, curve)
        finished = Run(folder.path, info, runs[0].items, test)
        finished.validation = combined(validations) if validations else None
        finished.images = pooled_images(runs) if options.images else None
        for name, fold in runs[0].resamples.items() if have_same_folds(runs) else ():
            finished.resamples[name] = combined(joined(runs, [run.resamples[name] for run in runs], fold.ids))
        info.ensemble.against_best = against_best_member(finished, runs, names, [each.right for each in tests])
        publish(finished, folder)
    return enforce(rules, finished)


def _check_members(runs: list[Run], names: list[str], method: Method) -> None:
    if len(runs) > MAX_MEMBERS:
        raise InputError(f"An ensemble has at most {MAX_MEMBERS} members; got {len(runs)}. Name fewer.")
    for run, name in zip(runs, names, strict=True):
        if run.info.ensemble:
            raise InputError(f"{name} is itself an ensemble. Name its members instead.")
        if run.test.probabilities is None and method == "mean":
            raise InputError(f"{name} has no probabilities to average. Pass {option('method', 'vote')}.")
    if len({run.info.positive for run in runs if run.info.threshold}) > 1:
        raise InputError(f"The runs' thresholds are for different classes. Give all the same {option('positive')}.")


def _info(runs: list[Run], names: list[str], options: EnsembleOptions) -> RunInfo:
    first = runs[0].info
    with_threshold = [run.info for run in runs if run.info.threshold]
    threshold = None
    if with_threshold and options.method == "mean":  # a member without one cuts at a half
        threshold = Threshold(float(np.mean([run.info.threshold.value if run.info.threshold else 0.5 for run in runs])))
    data = replace(first.data, counts={"test": first.data.counts["test"]}, image_size=None, leaks=_leaks(runs))
    return RunInfo(
        kind="ensemble",
        title=options.title or f"{first.data.name}: an ensemble of {len(runs)}",
        created=environment.now(),
        command=repeat_command("ensemble", replace(options, runs=names)),
        classes=first.classes,
        settings=Settings(method=options.method, members=len(runs), group=first.settings.group, by=first.settings.by),
        data=data,
        versions=environment.versions(),
        hardware=environment.hardware(),
        seconds={"members": sum(sum(run.info.seconds.values()) for run in runs)},
        positive=(with_threshold or [first])[0].positive,
        threshold=threshold,
    )


def _leaks(runs: list[Run]) -> Leaks | None:
    """What any member saw, the ensemble saw."""
    known = [run.info.data.leaks for run in runs if run.info.data.leaks]
    if not known:
        return None
    merged = {kind: dict(pair for each in known for pair in getattr(each, kind) or ()) for kind in vars(Leaks())}
    leaks = Leaks(**{kind: list(pairs.items()) for kind, pairs in merged.items()})
    return replace(leaks, lookalikes=None) if all(each.lookalikes is None for each in known) else leaks


def _member(run: Run, name: str, number: int, folder: OutputFolder) -> Member:
    """Also stages a copy of its model."""
    model = f"members/{number}.keras" if run.info.training and run.model_path.is_file() else None
    if model:
        check_model_file(run.model_path)
        (folder.staging / model).parent.mkdir(exist_ok=True)
        shutil.copyfile(run.model_path, folder.staging / model)
    info, threshold = run.info, run.info.threshold.value if run.info.threshold else None
    return Member(
        name, info.command, run.accuracy, run.classes, model, info.data.image_size, info.data.preprocessing, threshold
    )


def _answers(member: Predictions, class_count: int) -> Answers:
    """A member without scores is sure of its labels."""
    if member.probabilities is None:
        return member.predicted, np.eye(class_count, dtype=np.float32)[member.predicted]
    return member.predicted, member.probabilities
