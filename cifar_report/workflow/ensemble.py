"""`cifar-report ensemble`: several runs as one."""

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cifar_report import metrics
from cifar_report.analysis.alignment import align, name_runs, pooled_images, shared_validation
from cifar_report.analysis.voting import Answers, Method, accuracy_by_size, combine
from cifar_report.errors import InputError
from cifar_report.runs import Predictions, Run, RunInfo, claim_folder, environment, load_runs
from cifar_report.runs.schema import EnsembleSummary, Member
from cifar_report.workflow.report import publish
from cifar_report.workflow.requirements import check_rules, enforce, parse_rules

MAX_MEMBERS = 32


def ensemble(
    runs: Sequence[str | os.PathLike[str] | Run],
    *,
    method: Method = "mean",
    images: bool = True,
    title: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    require: Sequence[str] = (),
) -> Run:
    """Combine runs on the same test items by "mean" probability or by "vote", into a run folder of its own."""
    rules, loaded = parse_rules(require), load_runs(runs)
    if method not in ("mean", "vote"):
        raise InputError(f"--method must be mean or vote; got {method!r}.")
    if len(loaded) > MAX_MEMBERS:
        raise InputError(f"An ensemble has at most {MAX_MEMBERS} members; got {len(loaded)}. Name fewer.")
    names, first = name_runs(loaded), loaded[0]
    for run, name in zip(loaded, names, strict=True):
        if run.info.ensemble:
            raise InputError(f"{name} is itself an ensemble. Name its members instead.")
        if run.test.probabilities is None and method == "mean":
            raise InputError(f"{name} has no probabilities to average. Pass --method vote.")
    tests, validations, classes = align(loaded, names), shared_validation(loaded), first.classes
    test = _combined(tests, len(classes), method)
    check_rules(rules, classes, has_scores=test.probabilities is not None)
    inputs = [run.path / name for run in loaded for name in run.info.files]
    with claim_folder(out, name="ensemble", overwrite=overwrite, inputs=inputs) as folder:
        members = []
        for number, (run, name) in enumerate(zip(loaded, names, strict=True), 1):
            model = f"members/{number}.keras" if run.info.training and run.model_path.is_file() else None
            if model:
                (folder.staging / model).parent.mkdir(exist_ok=True)
                shutil.copyfile(run.model_path, folder.staging / model)
            members.append(Member(name, run.info.command, run.accuracy, run.classes, model, run.info.data.image_size))
        curve = accuracy_by_size([_answers(each, len(classes)) for each in tests], test.actual, method)
        info = RunInfo(
            kind="ensemble",
            title=title or f"{first.info.data.name}: an ensemble of {len(loaded)}",
            created=environment.now(),
            command=shlex.join(
                ["cifar-report", "ensemble", *names, "--method", method, *([] if images else ["--no-images"])]
            ),
            classes=classes,
            settings={"method": method, "members": len(loaded)},
            data=replace(first.info.data, counts={"test": first.info.data.counts["test"]}, image_size=None),
            versions=environment.versions(),
            hardware=environment.hardware(),
            seconds={"members": sum(sum(run.info.seconds.values()) for run in loaded)},
            positive=first.info.positive,
            ensemble=EnsembleSummary(method, members, curve),
        )
        statistics = metrics.summarize(test.actual, test.predicted, test.probabilities, classes, info.positive)
        validation = _combined(validations, len(classes), method) if validations else None
        finished = Run(
            folder.path, info, test, statistics, validation, images=pooled_images(loaded) if images else None
        )
        publish(finished, folder)
    return enforce(rules, finished)


def _combined(members: list[Predictions], class_count: int, method: Method) -> Predictions:
    predicted, mean = combine([_answers(member, class_count) for member in members], method)
    scored = all(member.probabilities is not None for member in members)
    return Predictions(members[0].ids, members[0].actual, predicted.astype(np.int32), mean if scored else None)


def _answers(member: Predictions, class_count: int) -> Answers:
    """A member without scores is sure of its labels."""
    if member.probabilities is None:
        return member.predicted, np.eye(class_count, dtype=np.float32)[member.predicted]
    return member.predicted, member.probabilities
