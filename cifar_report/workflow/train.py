"""`cifar-report run`: from data to a run folder with its report."""

import os
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass, replace
from typing import Any

import msgspec

from cifar_report import metrics, progress
from cifar_report.data.dataset import Dataset
from cifar_report.data.images import THUMBNAIL_SIZE, fit_images
from cifar_report.data.sources import load_data, resolve_source
from cifar_report.data.splits import prepare
from cifar_report.data.transforms import to_grayscale
from cifar_report.errors import InputError
from cifar_report.runs import DataSummary, Images, Predictions, Run, RunFolder, RunInfo, claim_folder, environment
from cifar_report.runs.checkpoint import Checkpoint, save_checkpoint
from cifar_report.runs.selection import sample_rows
from cifar_report.training import plan
from cifar_report.training.augmentation import augment
from cifar_report.training.recipe import Augmentation, Recipe
from cifar_report.training.recipes import pointer
from cifar_report.workflow import resuming
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.publish import add_report, publish
from cifar_report.workflow.requirements import Rule, check_rules, enforce, parse_rules
from cifar_report.workflow.stopwatch import Stopwatch
from cifar_report.workflow.thumbnails import keep_thumbnails


def run(
    data: Any = None,
    *,
    grayscale: bool | None = None,
    recipe: Any = None,
    classes: Sequence[str] | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    batch_size: int | None = None,
    validation: float | None = None,
    train_size: int | None = None,
    test_size: int | None = None,
    image_size: int | None = None,
    flip: bool | None = None,
    augment: bool | None = None,
    images: bool | None = None,
    title: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    require: Sequence[str] = (),
    verbose: bool = True,
) -> Run:
    """Train, score the test set once, and write a run folder with its report.

    The arguments are the options of `cifar-report run`, and None leaves each at its default. `data` may
    also be arrays, whose labels `classes` names. `recipe` may also be a `Recipe`, or a Keras model that
    takes pixels from 0 to 1. A rule in `require` that fails raises `RequirementError` at the very end.
    """
    options = RunOptions(
        grayscale, recipe, data, seed, epochs, patience, batch_size, validation,
        train_size, test_size, image_size, flip, augment, images, title,
    )  # fmt: skip
    name = options.chosen_recipe().name + ("-gray" if grayscale else "")
    rules = parse_rules(require)
    if resume and (out is None or overwrite):
        raise InputError("--resume needs the unfinished run's folder as --out, and no --overwrite.")
    with progress.verbosity(verbose), claim_folder(out, name=name, overwrite=overwrite, resume=resume) as folder:
        finished = _train(options, classes, folder, resume, rules)
    return enforce(rules, finished)


def _train(
    options: RunOptions, classes: Sequence[str] | None, folder: RunFolder, resume: bool, rules: list[Rule]
) -> Run:
    stopwatch = Stopwatch()
    earlier = resuming.find_earlier(folder) if resume else None
    if isinstance(earlier, Run):
        return _already_finished(earlier, options, classes, folder)
    options = options.over(earlier.options) if earlier else options
    options = replace(options, data=resolve_source(options.data))
    recipe, grayscale, seed = options.chosen_recipe(), bool(options.grayscale), options.seed or 0
    progress.note(f"Recipe {recipe.name}, in {'gray' if grayscale else 'colour'}. {recipe.description}{pointer(recipe.name)}")

    dataset, recipe = resolve(options, recipe, classes)
    check_rules(rules, dataset.classes, has_scores=True)
    sizes = ", ".join(f"{len(split):,} {name}" for name, split in dataset.splits.items())
    progress.note(f"Data: {dataset.name}; {len(dataset.classes)} classes; images: {sizes}")
    checkpoint = Checkpoint(options.storable(), resolved_settings(options, recipe), dataset.fingerprint())
    if earlier:
        resuming.require_same(earlier, checkpoint)
    else:
        save_checkpoint(checkpoint, folder)
    stopwatch.lap("data")

    with resuming.advice(folder, keep_on_bad_input=earlier is not None):
        from cifar_report.training.backend import device_name
        from cifar_report.training.session import Session

        session = Session(recipe, dataset, grayscale=grayscale, seed=seed)
        if earlier and (done := earlier.snapshot.history):
            session.resume_from(earlier.snapshot)
            progress.note(f"Resuming after epoch {len(done)}")
            stopwatch.seconds["training"] = sum(row["seconds"] for row in done)
        stopwatch.lap("start-up")
        session.train(lambda snapshot: save_checkpoint(replace(checkpoint, snapshot=snapshot), folder))
        stopwatch.lap("training")
        trained = session.finish(folder.staging / "model.keras")
        test = trained.test
        statistics = metrics.summarize(test.actual, test.predicted, test.probabilities, dataset.classes)
        thumbnails = None if options.images is False else _thumbnails(dataset, test, recipe, grayscale)
        stopwatch.lap("scoring")
        info = RunInfo(
            kind="trained",
            title=options.title or f"{dataset.name} in {'gray' if grayscale else 'colour'}: {recipe.name}",
            created=environment.now(),
            command=options.command(),
            classes=dataset.classes,
            settings=checkpoint.settings,
            data=_summary(dataset, checkpoint.fingerprint),
            versions=environment.versions("tensorflow", "keras", "scikit-learn"),
            hardware={**environment.hardware(device_name()), "training precision": session.precision},
            seconds=stopwatch.seconds,
            training=trained.summary,
        )
        finished = Run(folder.path, info, test, statistics, trained.validation, trained.history, thumbnails)
        del session, dataset  # the report needs the room
        publish(finished, folder)
    return finished


def _already_finished(finished: Run, options: RunOptions, classes: Sequence[str] | None, folder: RunFolder) -> Run:
    """Resuming a finished run is no mistake, unless the options describe another run."""
    settings = finished.info.settings
    asked = {name: value for name, value in options.storable().items() if name in settings}
    was = Checkpoint({}, settings, finished.info.data.fingerprint)
    resuming.require_same(was, replace(was, settings=asked))
    if options.data is not None:
        splitting = {name: settings[name] for name in ("image_size", "train_size", "test_size")}
        recipe = replace(options.chosen_recipe(), validation=settings["validation"])
        dataset, _ = resolve(options.over(splitting), recipe, classes)
        resuming.require_same(was, replace(was, fingerprint=dataset.fingerprint()))
    progress.note(f"The run in {folder.path} had already finished.")
    if not finished.report_path.exists():
        add_report(finished, folder)
    return finished


def resolve(options: RunOptions, recipe: Recipe, classes: Sequence[str] | None = None) -> tuple[Dataset, Recipe]:
    """The splits to use, and the recipe as it will be trained on them."""
    whole = load_data(options.data, image_size=options.image_size or 32, classes=classes)
    if whole.validation is not None and options.validation is not None:
        raise InputError("This data has a validation split of its own. Leave out --validation.")
    # A recipe that trains on everything gives up a tenth when the user asks for early stopping.
    share = recipe.validation or (0.1 if options.patience is not None else 0)
    share = share if options.validation is None else options.validation
    dataset = prepare(whole, share, options.train_size, options.test_size)
    recipe = plan.with_augmentation(
        recipe, augment=options.augment is not False, flip=options.flip, data_mirrors=dataset.mirrors
    )
    recipe = plan.with_schedule(
        replace(recipe, validation=share),
        len(dataset.train),
        epochs=options.epochs,
        batch_size=options.batch_size,
        patience=options.patience,
        validates=dataset.validation is not None,
    )
    return dataset, recipe


def resolved_settings(options: RunOptions, recipe: Recipe) -> dict[str, Any]:
    """Everything but the data that decides a run's predictions, as it reads back from JSON."""
    network = recipe.network
    described = {type(network).__name__: network} if is_dataclass(network) else "a Keras model of your own"
    of_recipe = {k: v for k, v in vars(recipe).items() if k not in ("name", "description")}
    settings = {
        "recipe": recipe.name,
        "grayscale": bool(options.grayscale),
        "seed": options.seed or 0,
        "image_size": options.image_size or 32,
        "train_size": options.train_size,
        "test_size": options.test_size,
        **of_recipe,
        "network": described,
    }
    return msgspec.json.decode(msgspec.json.encode(settings, enc_hook=lambda number: number.item()))


def _summary(dataset: Dataset, fingerprint: str) -> DataSummary:
    size = dataset.train.images.shape[1]
    return DataSummary(
        dataset.name,
        dataset.description,
        fingerprint,
        dataset.counts(),
        dataset.benchmark,
        (size, size),
        dataset.duplicates(),
        dataset.broken,
    )


def _thumbnails(dataset: Dataset, test: Predictions, recipe: Recipe, grayscale: bool) -> Images:
    images, train = keep_thumbnails(test, len(dataset.classes), dataset.test.thumbnails), dataset.train
    first = sample_rows(train.labels)
    images.train, images.train_labels = train.thumbnails(first), train.labels[first]
    if recipe.augmentation != Augmentation():
        seen = fit_images(train.images[first], min(train.images.shape[1], THUMBNAIL_SIZE))
        images.augmented = augment(to_grayscale(seen) if grayscale else seen, seed=0, **asdict(recipe.augmentation))
    return images
