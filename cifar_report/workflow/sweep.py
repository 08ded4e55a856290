"""`cifar-report sweep`: recipes × seeds × colours, then their comparison."""

import hashlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import fields, replace
from itertools import product
from pathlib import Path

import msgspec

from cifar_report import __version__, progress
from cifar_report.analysis.alignment import MAX_RUNS
from cifar_report.analysis.comparison import Comparison
from cifar_report.analysis.sweeps import group_by_recipe
from cifar_report.errors import InputError, RunError
from cifar_report.keywords import option
from cifar_report.progress import Stopwatch
from cifar_report.runs.checkpoint import load_checkpoint
from cifar_report.runs.folder import COMPARE, RUN, claim_folder
from cifar_report.runs.schema import Settings
from cifar_report.runs.store import load_info, load_run
from cifar_report.text import as_file_name
from cifar_report.training.solved_model import PRECISION
from cifar_report.workflow import cluster
from cifar_report.workflow.compare import publish_comparison
from cifar_report.workflow.jobs import Job, chosen_recipe, colour_of, plan_job
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import RunOptions, SweepOptions, Training
from cifar_report.workflow.preparing import DataPreparer, with_paths
from cifar_report.workflow.report import write_report
from cifar_report.workflow.run import describe_data, run_job

_DEFAULT_FOLDER = Path("reports", "sweep")


@takes(SweepOptions)
def sweep(options: SweepOptions) -> Comparison:
    """Run each recipe with several seeds, and compare the runs. The winner is chosen on validation data.

    Runs that this version has finished with the same data, settings and precision are not repeated. A failed run
    does not stop the others, and is listed in the result's `failures`.

    Returns
    -------
    Comparison
        Its `groups` has a row for each recipe and colour, the winner first.

    Examples
    --------
    >>> import cifar_report
    >>> result = cifar_report.sweep(["mlp"], seeds=2, data="digits", epochs=1, image_size=8, verbose=False)
    >>> result.groups["group"].tolist()
    ['mlp in colour']
    """
    planned = _run_options(with_paths(options))
    root = _DEFAULT_FOLDER if options.out is None else Path(options.out)
    # The page is made from the runs, so writing it again loses nothing.
    with progress.verbosity(options.verbose), claim_folder(root, name="sweep", overwrite=True, kind=COMPARE) as folder:
        paths, failures = _run_all(_plan(planned), root, options)
        runs = [load_run(path, images=options.images) for path in paths if (path / RUN.listing).exists()]
        if len(runs) < 2:
            raise RunError(
                f"Only {len(runs)} of {len(paths)} runs finished, too few to compare. Mend the errors above."
            )
        comparison = Comparison(runs, groups=group_by_recipe(runs), failures=failures)
        publish_comparison(comparison, folder, options.title or f"A sweep of {len(runs)} runs", images=options.images)
    return comparison


def _run_options(options: SweepOptions) -> list[RunOptions]:
    shades = [options.grayscale] if isinstance(options.grayscale, bool) else list(dict.fromkeys(options.grayscale))
    recipes = [options.recipes] if isinstance(options.recipes, str) else list(options.recipes)
    if not 2 <= (count := len(recipes) * len(shades) * options.seeds) <= MAX_RUNS:
        raise InputError(
            f"A sweep has from 2 to {MAX_RUNS} runs, and this would have {count}. Change the recipes or "
            f"{option('seeds')}."
        )
    if any(callable(chosen_recipe(recipe).network) for recipe in recipes):
        raise InputError(
            "A sweep cannot tell one Keras model from another. Describe the network with Stack, or use run."
        )
    shared = RunOptions(**{field.name: getattr(options, field.name) for field in fields(Training)})
    return [
        replace(shared, recipe=recipe, grayscale=gray, seed=seed, images=options.images)
        for recipe, gray, seed in product(recipes, shades, range(options.seeds))
    ]


def _plan(planned: list[RunOptions]) -> list[Job]:
    data = DataPreparer(planned[0])
    jobs = [plan_job(options, data, needs_validation=True) for options in planned]
    describe_data(jobs[0])
    return jobs


def _run_all(planned: list[Job], root: Path, options: SweepOptions) -> tuple[list[Path], dict[str, str]]:
    """Every job's folder, and the errors of those that failed."""
    with cluster.connect(options.scheduler) if options.scheduler else nullcontext() as client:
        precision = cluster.shared_precision(client) if client else cluster.version_and_precision()[1]
        planned = [replace(job, precision=PRECISION if job.recipe.is_solved else precision) for job in planned]
        jobs = {_key(job.summary.fingerprint, job.settings, __version__, job.precision): job for job in planned}
        finished = _finished_runs(root if options.out is not None else root.parent)
        paths = {key: finished.get(key) or root / _folder_name(job, key) for key, job in jobs.items()}
        waiting = {paths[key]: job for key, job in jobs.items() if key not in finished}
        progress.note(f"{len(jobs)} runs: {len(jobs) - len(waiting)} already finished, {len(waiting)} to do")
        if not options.images:
            _remove_images([path for path in finished.values() if path.is_relative_to(root)])
        failures = {}
        for path, error in cluster.run_jobs(waiting, client) if client else _run_here(waiting):
            if error is not None:
                failures[path.name] = str(error) or type(error).__name__
                progress.warn(f"{path.name} failed: {failures[path.name]}")
    return list(paths.values()), failures


def _key(fingerprint: str, settings: Settings, version: str | None, precision: str | None) -> str:
    content = msgspec.json.encode([fingerprint, settings.given(), version, precision], order="sorted")
    return hashlib.sha256(content).hexdigest()


def _folder_name(job: Job, key: str) -> str:
    return f"{as_file_name(job.recipe.name)}-{colour_of(job.options)}-seed{job.options.seed}-{key[:6]}"


def _finished_runs(root: Path) -> dict[str, Path]:
    finished = {}
    for listing in sorted([*root.glob(f"*/{RUN.listing}"), *root.glob(f"*/*/{RUN.listing}")]):
        try:
            info = load_info(listing.parent)
        except InputError:
            continue
        version, precision = info.versions.get("cifar-report"), info.hardware.get("training precision")
        finished[_key(info.data.fingerprint, info.settings, version, precision)] = listing.parent
    return finished


def _remove_images(runs: list[Path]) -> None:
    for path in runs:
        if "images.npz" in load_info(path).files:
            write_report(path, images=False)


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
