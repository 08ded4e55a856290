"""A training job: the options resolved against the data. `run` and `sweep` are both made of these."""

from dataclasses import asdict, dataclass, field, is_dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from cifar_report.analysis.slices import slice_rows
from cifar_report.analysis.thresholds import ThresholdRequest, choose_positive, parse_threshold
from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.splits import Rows, SplitPlan, given_splits
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.networks.pretrained import hub
from cifar_report.progress import Notice
from cifar_report.recipe.builtin import get_recipe
from cifar_report.recipe.schema import Augmentation, Pretrained, Recipe
from cifar_report.runs.schema import DataSummary, Settings
from cifar_report.training import schedule
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.preparing import DataPreparer, Prepared, SplitRequest
from cifar_report.workflow.repeating import repeat_command

_VALIDATION_FOR_STOPPING = 0.1
_VALIDATION_FOR_A_RULE = 0.2  # the more items a threshold is chosen on, the less margin it needs
_DEFAULT_FOLDS = 5
_FEW_PHOTOS, _SIDE_FOR_FEW_PHOTOS = 600, 196  # more pixels do better, and with few photos they cost only seconds


@dataclass
class Job:
    options: RunOptions
    recipe: Recipe  # as it will be trained on this data
    settings: Settings
    items: pd.DataFrame  # all of the data's, with their splits, folds and groups
    dataset: Dataset  # just the items that the plan uses, at the training size unless they are streamed
    plan: SplitPlan  # in rows of `dataset`
    groups: Rows  # a number for each row of `dataset`
    summary: DataSummary
    positive: str | None
    threshold: ThresholdRequest | None
    command: str
    notices: list[Notice]
    precision: str | None = None  # None: the best that the training machine has
    alerts: list[str] = field(default_factory=list)

    @property
    def image_size(self) -> int:
        assert self.settings.image_size is not None
        return self.settings.image_size

    @property
    def title(self) -> str:
        return self.options.title or f"{self.dataset.name} in {colour_of(self.options)}: {self.recipe.name}"


def colour_of(options: RunOptions) -> str:
    return "gray" if options.grayscale else "colour"


def chosen_recipe(given: Any) -> Recipe:
    if isinstance(given, str):
        return get_recipe(given)
    if isinstance(given, Recipe):
        return given
    if not callable(given):
        raise InputError(f"{option('recipe')} must be a name, a Recipe or a Keras model; got {type(given).__name__}.")
    own = Recipe("own-model", given, "Your own Keras model.")
    return replace(own, optimizer=None) if getattr(given, "optimizer", None) else own


def options_for_epochs(options: RunOptions) -> list[str]:
    """Those that were given, and that only a network which trains in epochs has a use for."""
    return [option(name) for name in ("epochs", "patience", "batch_size") if getattr(options, name) is not None]


def plan_job(options: RunOptions, data: DataPreparer, *, needs_validation: bool = False) -> Job:
    """Jobs that are planned with the same `data` share its groups, and their images in memory."""
    recipe, whole = chosen_recipe(options.recipe), data.whole
    threshold = parse_threshold(options.threshold)
    positive, notices = choose_positive(whole.classes, options.positive, threshold)
    recipe, size = _with_image_size(recipe, options, whole, notices)
    recipe = schedule.with_augmentation(
        recipe, augment=options.augment is not False, flip=options.flip, data_mirrors=whole.mirrors
    )
    by_rule = threshold is not None and threshold.statistic is not None
    request = _split_request(options, recipe, size, by_rule=by_rule, needs_validation=needs_validation)
    if recipe.is_solved and request.folds is None and not needs_validation:  # a sweep's runs share one test set
        request = request._replace(folds=_default_folds(options, data))
    if options.repeats is not None and request.folds is None:
        raise InputError(f"{option('repeats')} repeats a cross-validation. Also pass {option('folds', 5)}.")
    prepared = data.prepare(request)
    if prepared.has_own_validation and options.validation is not None:
        raise InputError(f"This data has a validation split of its own. Leave out {option('validation')}.")
    for column in options.by:
        slice_rows(prepared.items, column)  # refuses a wrong one before the wait
    recipe = replace(recipe, validation=request.validation)
    if not recipe.is_solved:
        recipe = _with_schedule(recipe, options, prepared, by_rule=by_rule, needs_validation=needs_validation)
    elif unused := options_for_epochs(options):
        text = f"{recipe.name} solves its head in one step, and has no use for {' or '.join(unused)}."
        notices.append(Notice(text, is_warning=True))
    # An absolute path cannot be shown, and for an official data set its name does as well.
    by_name = whole.benchmark and isinstance(options.data, Path) and options.data.is_absolute()
    repeatable = replace(options, data=whole.benchmark if by_name else options.data, seed=options.seed or 0)
    return Job(
        options=options,
        recipe=recipe,
        settings=_settings(options, recipe, request, prepared.dataset, data.grouping.source, threshold),
        items=prepared.items,
        dataset=prepared.dataset,
        plan=prepared.plan,
        groups=prepared.groups,
        summary=prepared.summary,
        positive=positive,
        threshold=threshold,
        command=repeat_command("run", repeatable),
        notices=[*prepared.notices, *notices],
    )


def _with_schedule(
    recipe: Recipe, options: RunOptions, prepared: Prepared, *, by_rule: bool, needs_validation: bool
) -> Recipe:
    plan = prepared.plan
    trained = plan.resamples or [plan.final]
    validation_count = min(len(fold.validation) for fold in trained)
    if not validation_count and (by_rule or needs_validation):
        purpose = "A threshold is chosen" if by_rule else "A sweep picks its winner"
        raise InputError(f"{purpose} on validation images, and there are none. Raise {option('validation')}.")
    return schedule.with_schedule(
        recipe,
        len(trained[0].train),
        epochs=options.epochs,
        batch_size=options.batch_size,
        patience=options.patience,
        validation_count=validation_count,
        natural_side=lambda: prepared.dataset.natural_size(plan.final.train),
    )


def _default_folds(options: RunOptions, data: DataPreparer) -> int | None:
    """Folds cost a solved head little. So they score every image, unless the data or an option asks for a hold-out."""
    has_own_split = data.whole.built_in or len(given_splits(data.whole.items).test)
    if has_own_split or options.test_size is not None or options.validation:
        return None
    folds = min(_DEFAULT_FOLDS, len(np.unique(data.grouping.codes)), options.train_size or _DEFAULT_FOLDS)
    return folds if folds > 1 else None


def _with_image_size(recipe: Recipe, options: RunOptions, whole: Dataset, notices: list[Notice]) -> tuple[Recipe, int]:
    """A pretrained network sees all the pixels that are asked for, and never fewer than its own number."""
    network, asked = recipe.network, options.image_size
    if not isinstance(network, Pretrained):
        if options.weights is not None:
            raise InputError(
                f"{recipe.name} trains from scratch. Leave out {option('weights')}, or choose the recipe dinov2."
            )
        return recipe, asked or whole.images.shape[1]
    if asked is None:
        natural = whole.natural_size(np.arange(len(whole.items)))
        few = (options.train_size or len(given_splits(whole.items).train)) <= _FEW_PHOTOS
        if recipe.is_solved and few and network.side < _SIDE_FOR_FEW_PHOTOS <= natural:
            network = replace(network, side=_SIDE_FOR_FEW_PHOTOS)
        return replace(recipe, network=network), max(whole.images.shape[1], min(network.side, natural))
    if asked < network.side:
        notices.append(Notice(f"Images are reduced to {asked} pixels, then enlarged to the network's {network.side}."))
        return recipe, asked
    side = round(asked / network.patch) * network.patch
    if side != asked:
        notices.append(Notice(f"{recipe.name} takes multiples of {network.patch} pixels, so it sees {side}."))
    return replace(recipe, network=replace(network, side=side)), side


def _split_request(
    options: RunOptions, recipe: Recipe, size: int, *, by_rule: bool, needs_validation: bool
) -> SplitRequest:
    share, most = recipe.validation, recipe.max_validation_images
    if options.validation is not None:
        share, most = options.validation, None
    elif recipe.is_solved:
        pass  # it has held-out scores for all its training images
    elif by_rule:
        share = max(share, _VALIDATION_FOR_A_RULE)
    elif options.patience is not None or needs_validation:
        share = share or _VALIDATION_FOR_STOPPING
    return SplitRequest(
        validation=share,
        max_validation=most,
        train_size=options.train_size,
        test_size=options.test_size,
        folds=options.folds,
        repeats=options.repeats or 1,
        image_size=size,
        fit=options.fit,
        streams=recipe.is_solved,
    )


def _settings(
    options: RunOptions,
    recipe: Recipe,
    request: SplitRequest,
    dataset: Dataset,
    group: str | None,
    threshold: ThresholdRequest | None,
) -> Settings:
    network, no_changes = recipe.network, asdict(Augmentation())
    described = {"kind": "a Keras model of your own"}
    if is_dataclass(network) and not callable(network):
        described = {"kind": type(network).__name__, **asdict(network)}
    settings = Settings(
        recipe=recipe.name,
        grayscale=bool(options.grayscale),
        seed=options.seed or 0,
        image_size=request.image_size,
        fit=dataset.preprocessing.fit,
        train_size=options.train_size,
        test_size=options.test_size,
        validation=recipe.validation,
        folds=request.folds,
        repeats=request.folds and request.repeats,
        epochs=recipe.epochs,
        batch_size=recipe.batch_size,
        patience=recipe.patience,
        network=described,
        optimizer=None if recipe.optimizer is None else asdict(recipe.optimizer),
        augmentation={name: value for name, value in asdict(recipe.augmentation).items() if value != no_changes[name]},
        label_smoothing=recipe.label_smoothing,
        mirror_averaging=recipe.mirror_averaging,
        shift_averaging=recipe.shift_averaging,
        image_scales=list(recipe.scales),
        hard_share=recipe.hard_share,
        rare_class_boost=recipe.rare_class_boost,
        group=group,
        by=list(options.by) or None,
        positive=None if options.positive is None else str(options.positive),
        threshold=None if threshold is None else str(threshold),
    )
    if recipe.is_solved:
        settings = replace(settings, epochs=None, batch_size=None, patience=None, optimizer=None)
    if isinstance(network, Pretrained):
        settings.weights_sha256 = hub.checksum(hub.weights_file(network.backbone, options.weights))
    return msgspec.json.decode(msgspec.json.encode(settings), type=Settings)  # as it will read back, with no tuples
