"""`cifar-report sweep`: recipes × seeds × colours, then their comparison."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from cifar_report import progress
from cifar_report.analysis.alignment import MAX_RUNS
from cifar_report.analysis.comparison import Comparison, group_by_recipe
from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.sources import load_data, resolve_source
from cifar_report.errors import InputError, RunError
from cifar_report.progress import Stopwatch
from cifar_report.runs import claim_folder, load_run
from cifar_report.runs.checkpoint import load_checkpoint
from cifar_report.runs.folder import COMPARE, RUN
from cifar_report.runs.store import load_info
from cifar_report.workflow import cluster
from cifar_report.workflow.compare import publish_comparison
from cifar_report.workflow.jobs import Job, plan_job
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.run import run_job

_DEFAULT_FOLDER = Path("reports", "sweep")


def sweep(
    recipes: Sequence[Any],
    *,
    seeds: int = 1,
    grayscale: bool | Sequence[bool] = False,
    data: Any = None,
    classes: Sequence[str] | None = None,
    scheduler: str | None = None,
    title: str | None = None,
    out: str | os.PathLike[str] | None = None,
    verbose: bool = True,
    **run_options: Any,
) -> Comparison:
    """Run each recipe with the seeds 0 to `seeds` - 1, and compare the runs. The winner is chosen on validation data.

    `grayscale=[True, False]` runs both. Other keywords are those of `run`. Finished runs under `out` are
    not repeated. A failed run does not stop the others, and is listed in the result's `failures`.
    """
    shades = list(dict.fromkeys([grayscale] if isinstance(grayscale, bool) else grayscale))
    recipes = [recipes] if isinstance(recipes, str) else list(recipes)
    if not 2 <= (count := len(recipes) * len(shades) * seeds) <= MAX_RUNS:
        raise InputError(
            f"A sweep has from 2 to {MAX_RUNS} runs, and this would have {count}. Change --recipe or --seeds."
        )
    base = RunOptions(data=resolve_source(data), **run_options)
    planned = [replace(base, recipe=r, grayscale=gray, seed=s) for r, gray, s in product(recipes, shades, range(seeds))]
    if any(callable(options.chosen_recipe().network) for options in planned):
        raise InputError(
            "A sweep cannot tell one Keras model from another. Describe the network with Stack, or use run."
        )
    root = _DEFAULT_FOLDER if out is None else Path(out)
    # The page is made from the runs, so writing it again loses nothing.
    with (
        progress.verbosity(verbose),
        claim_folder(root, name="sweep", overwrite=True, layout=COMPARE) as folder,
    ):
        jobs = _plan(planned, load_data(base.data, classes=classes))
        finished = _finished_runs(root if out is not None else root.parent)
        paths = {key: finished.get(key) or root / _folder_name(job, key) for key, job in jobs.items()}
        waiting = {paths[key]: job for key, job in jobs.items() if key not in finished}
        progress.note(f"{len(jobs)} runs: {len(jobs) - len(waiting)} already finished, {len(waiting)} to do")
        outcomes = cluster.run_jobs(waiting, scheduler) if scheduler and waiting else _run_here(waiting)
        failures = {}
        for path, error in outcomes:
            if error is not None:
                failures[path.name] = str(error) or type(error).__name__
                progress.warn(f"{path.name} failed: {failures[path.name]}")
        runs = [load_run(path) for path in paths.values() if (path / RUN.listing).exists()]
        if len(runs) < 2:
            raise RunError(f"Only {len(runs)} of {len(jobs)} runs finished, too few to compare. Mend the errors above.")
        comparison = Comparison(runs, groups=group_by_recipe(runs), failures=failures)
        publish_comparison(comparison, folder, title or f"A sweep of {len(runs)} runs", images=base.images is not False)
    return comparison


def _plan(planned: list[RunOptions], whole: Dataset) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    prepared: dict[Any, Dataset] = {}
    for options in planned:
        if options.validation is None and whole.validation is None and not options.chosen_recipe().validation:
            options = replace(options, validation=0.1)
        job = plan_job(options, whole, prepared)
        if job.dataset.validation is None:
            raise InputError("A sweep picks its winner on validation images, and there are none. Raise --validation.")
        jobs[_key(job.fingerprint, job.settings)] = job
    return jobs


def _key(fingerprint: str, settings: dict[str, Any]) -> str:
    return hashlib.sha256(msgspec.json.encode([fingerprint, settings], order="sorted")).hexdigest()


def _folder_name(job: Job, key: str) -> str:
    return f"{job.recipe.name}-{job.options.colour}-seed{job.options.seed}-{key[:6]}"


def _finished_runs(root: Path) -> dict[str, Path]:
    finished = {}
    for index in sorted([*root.glob(f"*/{RUN.listing}"), *root.glob(f"*/*/{RUN.listing}")]):
        try:
            info = load_info(index.parent)
        except InputError:
            continue
        finished[_key(info.data.fingerprint, info.settings)] = index.parent
    return finished


def _run_here(waiting: dict[Path, Job]) -> Iterator[tuple[Path, Exception | None]]:
    for number, (path, job) in enumerate(waiting.items(), 1):
        progress.note(f"Run {number}/{len(waiting)}: {path.name}")
        try:
            with claim_folder(path, name="run", resume=True) as folder:
                run_job(job, folder, load_checkpoint(folder), Stopwatch())
        except KeyboardInterrupt as interrupt:
            interrupt.__notes__ = ["The same command goes on from the last finished epoch."]
            raise
        except Exception as error:
            yield path, error
        else:
            yield path, None
