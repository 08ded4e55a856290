"""A training job: options resolved against the data, then trained. `run` and `sweep` are both made of these."""

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from cifar_report import metrics
from cifar_report.analysis.selection import keep_thumbnails, sample_rows
from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.images import THUMBNAIL_SIZE, fit_images
from cifar_report.datasets.splits import prepare
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.errors import InputError
from cifar_report.networks.pretrained import hub
from cifar_report.progress import Stopwatch
from cifar_report.recipe.schema import Augmentation, Pretrained, Recipe
from cifar_report.runs import DataSummary, Run, RunInfo, environment
from cifar_report.runs.checkpoint import Snapshot
from cifar_report.training import schedule
from cifar_report.training.augmentation import augment
from cifar_report.workflow.options import RunOptions

_ONE_AT_A_TIME = threading.Lock()  # Keras keeps its seed and precision for the whole process


@dataclass
class Job:
    options: RunOptions
    recipe: Recipe  # as it will be trained on this data
    dataset: Dataset
    command: str

    @cached_property
    def fingerprint(self) -> str:
        return self.dataset.fingerprint()

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Everything but the data that decides the predictions, as it reads back from JSON."""
        options, network = self.options, self.recipe.network
        settings = {
            "recipe": self.recipe.name,
            "grayscale": bool(options.grayscale),
            "seed": options.seed or 0,
            "image_size": self.dataset.train.images.shape[1],
            "train_size": options.train_size,
            "test_size": options.test_size,
            **{name: value for name, value in vars(self.recipe).items() if name not in ("name", "description")},
            "augmentation": {k: v for k, v in vars(self.recipe.augmentation).items() if v != getattr(Augmentation, k)},
            "network": {type(network).__name__: network} if is_dataclass(network) else "a Keras model of your own",
        }
        if isinstance(network, Pretrained):
            settings["weights_sha256"] = hub.checksum(hub.weights_file(network.backbone, options.weights))
        return msgspec.json.decode(msgspec.json.encode(settings, enc_hook=lambda number: number.item()))


def plan_job(options: RunOptions, whole: Dataset, prepared: dict[Any, Dataset] | None = None) -> Job:
    """Jobs that are planned with the same `prepared` share their splits in memory."""
    recipe, prepared = options.chosen_recipe(), {} if prepared is None else prepared
    if whole.validation is not None and options.validation is not None:
        raise InputError("This data has a validation split of its own. Leave out --validation.")
    # A recipe that trains on everything gives up a tenth when the user asks for early stopping.
    share = recipe.validation or (0.1 if options.patience is not None else 0)
    if recipe.max_validation_images:
        share = min(share, recipe.max_validation_images / (options.train_size or len(whole.train)))
    share = share if options.validation is None else options.validation
    size = options.image_size or whole.train.images.shape[1]
    if not isinstance(recipe.network, Pretrained):
        if options.weights is not None:
            raise InputError(f"{recipe.name} trains from scratch. Leave out --weights, or choose --recipe dinov2.")
    elif options.image_size is None:  # it can use all the detail there is
        size = max(size, min(recipe.network.side, whole.train.natural_size()))
    recipe = schedule.with_augmentation(
        recipe, augment=options.augment is not False, flip=options.flip, data_mirrors=whole.mirrors
    )
    if (share, size) not in prepared:
        prepared[share, size] = prepare(whole, share, options.train_size, options.test_size).resized(size)
    dataset = prepared[share, size]
    recipe = schedule.with_schedule(
        replace(recipe, validation=share),
        len(dataset.train),
        epochs=options.epochs,
        batch_size=options.batch_size,
        patience=options.patience,
        validating=len(dataset.validation or ()),
    )
    # An absolute path cannot be shown, and for an official data set its name does as well.
    by_name = whole.benchmark and isinstance(options.data, Path) and options.data.is_absolute()
    return Job(options, recipe, dataset, (replace(options, data=whole.benchmark) if by_name else options).command())


def train_job(
    job: Job, model_path: Path, stopwatch: Stopwatch, start: Snapshot, save: Callable[[Snapshot], None]
) -> tuple[Run, Any]:
    """The run, as yet without a folder or thumbnails; and an example of a pretrained network's features."""
    from cifar_report.networks.backend import device_name
    from cifar_report.training.session import Session
    from cifar_report.training.transfer import TransferSession

    stopwatch.lap("start-up")
    recipe, dataset, grayscale, seed = (
        job.recipe,
        job.dataset,
        job.settings["grayscale"],
        job.settings["seed"],
    )
    with _ONE_AT_A_TIME:
        if isinstance(recipe.network, Pretrained):
            weights = hub.weights_file(recipe.network.backbone, job.options.weights)
            session: Session = TransferSession(recipe, dataset, weights, grayscale=grayscale, seed=seed)
        else:
            session = Session(recipe, dataset, grayscale=grayscale, seed=seed)
        if start.history:
            session.resume_from(start)
            stopwatch.seconds["training"] = sum(row["seconds"] for row in start.history)
        session.train(save)
        stopwatch.lap("training")
        trained = session.finish(model_path)
    test, size = trained.test, job.settings["image_size"]
    statistics = metrics.summarize(test.actual, test.predicted, test.probabilities, dataset.classes)
    data = DataSummary(
        dataset.name,
        dataset.description,
        job.fingerprint,
        dataset.counts(),
        dataset.benchmark,
        (size, size),
        dataset.duplicates(),
        dataset.broken,
    )
    stopwatch.lap("scoring")
    info = RunInfo(
        kind="trained",
        title=job.options.title or f"{dataset.name} in {job.options.colour}: {recipe.name}",
        created=environment.now(),
        command=job.command,
        classes=dataset.classes,
        settings=job.settings,
        data=data,
        versions=environment.versions("tensorflow", "keras", "scikit-learn"),
        hardware={**environment.hardware(device_name()), "training precision": session.precision},
        seconds=stopwatch.seconds,
        training=trained.summary,
    )
    return Run(Path(), info, test, statistics, trained.validation, trained.history), session.example_features()


def add_thumbnails(run: Run, job: Job, features: Any) -> None:
    if job.options.images is False:
        return
    train, how = job.dataset.train, job.recipe.augmentation
    images = run.images = keep_thumbnails(run.test, len(run.classes), job.dataset.test.thumbnails)
    first = sample_rows(train.labels)
    images.train, images.train_labels, images.features = (
        train.thumbnails(first),
        train.labels[first],
        features,
    )
    if how != Augmentation():
        seen = fit_images(train.images[first], min(train.images.shape[1], THUMBNAIL_SIZE))
        images.augmented = augment(to_grayscale(seen) if job.options.grayscale else seen, seed=0, **asdict(how))
