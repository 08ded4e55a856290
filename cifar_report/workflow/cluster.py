"""Runs jobs on a Dask cluster. Data goes out and results come back through Dask, so no disk is shared."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from cifar_report import progress
from cifar_report.datasets.dataset import Dataset
from cifar_report.errors import InputError, RunError
from cifar_report.progress import Stopwatch
from cifar_report.runs import Run, claim_folder
from cifar_report.runs.checkpoint import Snapshot
from cifar_report.workflow.jobs import Job, add_thumbnails, train_job
from cifar_report.workflow.report import publish

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 120


def run_jobs(waiting: dict[Path, Job], scheduler: str) -> Iterator[tuple[Path, Exception | None]]:
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "--scheduler needs the cluster extra. In the project's folder, run: pip install '.[cluster]'"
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
        # As a task's result rather than scattered, since the scheduler can make that again when a worker dies.
        datasets = {id(job.dataset): job.dataset for job in waiting.values()}
        sent = {
            key: client.submit(_unwrap, _Parcel(_without_files(data)), pure=False) for key, data in datasets.items()
        }
        futures = {}
        for path, job in waiting.items():
            parcel = _Parcel((replace(job.options, data=None), job.recipe, job.command))
            futures[client.submit(_train, parcel, sent[id(job.dataset)], key=f"train-{path.name}-{client.id}")] = path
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


class _Parcel:
    """Dask takes dataclasses and tuples apart to look for futures. This it leaves whole."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(parcel: _Parcel) -> Any:
    return parcel.content


def _without_files(dataset: Dataset) -> Dataset:
    splits: dict[str, Any] = {name: replace(split, originals=None) for name, split in dataset.splits.items()}
    for name, split in splits.items():
        split.digests = dataset.splits[name].digests
    return replace(dataset, **splits)


def _train(parcel: _Parcel, dataset: Dataset) -> tuple[Run, Any, bytes]:
    options, recipe, command = parcel.content
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.keras")
        run, features = train_job(
            Job(options, recipe, dataset, command), model, Stopwatch(), Snapshot(), lambda _: None
        )
        return run, features, model.read_bytes()


def _receive(path: Path, job: Job, run: Run, features: Any, model: bytes) -> None:
    with claim_folder(path, name="run", resume=True) as folder:
        run.path = folder.path
        (folder.staging / run.model_path.name).write_bytes(model)
        add_thumbnails(run, job, features)
        publish(run, folder)
