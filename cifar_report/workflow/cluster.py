"""Runs jobs on a Dask cluster, a task for each fold. Data and results travel through Dask, so no disk is shared."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cifar_report import __version__, progress
from cifar_report.datasets.dataset import Dataset
from cifar_report.errors import InputError, RunError
from cifar_report.keywords import option
from cifar_report.runs.checkpoint import FoldResult
from cifar_report.runs.folder import claim_folder
from cifar_report.runs.run import MODEL_FILE
from cifar_report.training.outcome import Trained
from cifar_report.workflow.assembling import assemble_run
from cifar_report.workflow.folds import new_checkpoint, train_job, train_resample
from cifar_report.workflow.jobs import Job
from cifar_report.workflow.report import publish

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 120


@contextmanager
def connect(scheduler: str) -> Iterator[Any]:
    """A Dask client whose cluster has a worker."""
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            f'{option("scheduler")} needs the cluster extra. In the project\'s folder, run: pip install ".[cluster]"'
        ) from error
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"Cannot reach a Dask scheduler at {scheduler} ({error}). Check the address.") from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise RunError(
                f"The scheduler has no workers. Start some with: dask worker {scheduler} --nthreads 1"
            ) from error
        yield client


def shared_precision(client: Any) -> str:
    """One for all jobs, so that runs differ only in what the sweep varies: bfloat16 only if every worker has it."""
    versions, precisions = zip(*client.run(version_and_precision).values(), strict=True)
    if others := set(versions) - {__version__}:
        raise RunError(f"A worker has cifar-report {others.pop()}, and this is {__version__}. Install the same on all.")
    return precisions[0] if len(set(precisions)) == 1 else "float32"


def version_and_precision() -> tuple[str, str]:
    from cifar_report.networks.backend import training_precision

    return __version__, training_precision()


def run_jobs(waiting: dict[Path, Job], client: Any) -> Iterator[tuple[Path, Exception | None]]:
    import distributed

    # As a task's result rather than scattered, since the scheduler can make that again when a worker dies.
    one_job_each = {id(job.dataset): job for job in waiting.values()}
    datasets = {key: _with_pixels(job) for key, job in one_job_each.items()}
    sent = {key: client.submit(_unwrap, _Parcel(dataset), pure=False) for key, dataset in datasets.items()}
    futures = {}
    for path, job in waiting.items():
        dataset, key = sent[id(job.dataset)], f"{path.name}-{client.id}"
        no_data: Any = None
        parcel = _Parcel(replace(job, options=replace(job.options, data=None), dataset=no_data, items=pd.DataFrame()))
        folds = [
            client.submit(_train_resample, parcel, dataset, index, key=f"fold{index}-{key}")
            for index in range(0 if job.recipe.is_solved else len(job.plan.resamples))  # those share their features
        ]
        futures[client.submit(_train_final, parcel, dataset, *folds, key=f"train-{key}")] = path
    for number, future in enumerate(distributed.as_completed(futures, loop=client.loop), 1):
        path = futures.pop(future)
        try:
            _receive(path, waiting[path], *future.result())
        except Exception as error:
            yield path, error
        else:
            progress.note(f"Run {number}/{len(waiting)}: {path.name}")
            yield path, None
        future.release()


def _with_pixels(job: Job) -> Dataset:
    """A worker cannot stream from this machine's files."""
    return replace(job.dataset.resized(job.image_size), originals=None, before_resizing=None)


class _Parcel:
    """Dask takes dataclasses and tuples apart to look for futures. This it leaves whole."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(parcel: _Parcel) -> Any:
    return parcel.content


def _train_resample(parcel: _Parcel, dataset: Dataset, index: int) -> FoldResult:
    job = replace(parcel.content, dataset=dataset)
    return train_resample(job, index, new_checkpoint(job), lambda: None)


def _train_final(parcel: _Parcel, dataset: Dataset, *folds: FoldResult) -> tuple[Trained, bytes]:
    job = replace(parcel.content, dataset=dataset)
    state = replace(new_checkpoint(job), finished_folds=list(folds))
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, MODEL_FILE)
        return train_job(job, model, state, lambda: None), model.read_bytes()


def _receive(path: Path, job: Job, trained: Trained, model: bytes) -> None:
    with claim_folder(path, name="run", resume=True) as folder:
        folder.stage({MODEL_FILE: model})
        seconds = {"training": round(sum(result.seconds for result in trained.results), 3)}
        publish(assemble_run(job, trained, folder.path, seconds), folder)
