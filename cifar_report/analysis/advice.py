"""What to try next. Each piece is None where it does not apply to the run.

Advice about recipes leads one way, so that following it ends: from any other recipe that starts from nothing
to balanced, then best, then dinov2, and last to larger images.
"""

import numpy as np

from cifar_report.analysis.changed_command import changed, has_option
from cifar_report.analysis.finding import Advice
from cifar_report.datasets.images import THUMBNAIL_SIZE
from cifar_report.runs.run import Run

_PUBLISHED_DATA = ("CIFAR-10", "CIFAR-100", "Handwritten digits (scikit-learn)")
# Options that were chosen for one recipe, and would hold another back or be refused by it.
_SCHEDULE = ("epochs", "patience", "batch_size", "augment", "validation")
_FROM_SCRATCH_ONLY = ("flip", "image_size")
_AUGMENTING = ("balanced", "best")
_LARGER_IMAGES = 224
_FOLDS = 5
_ENOUGH_TO_CALIBRATE = 500


def is_cifar(run: Run) -> bool:
    return run.info.data.name in ("CIFAR-10", "CIFAR-100")


def is_fixed(run: Run) -> bool:
    """Whether the data is a published set, to which nobody can add items."""
    return run.info.data.name in _PUBLISHED_DATA


def is_pretrained(run: Run) -> bool:
    return (run.info.settings.network or {}).get("kind") == "Pretrained"


def add_items(run: Run, advice: str) -> str:
    """A sentence that asks for more items, to follow another; nothing if the data is fixed."""
    return "" if is_fixed(run) else f" {advice}"


def all_training_images(run: Run) -> Advice | None:
    if run.info.settings.train_size is None:
        return None
    return Advice("Train on all the images.", changed(run.info.command, without=["train_size"]))


def more_test_items(run: Run) -> Advice | None:
    if run.info.settings.test_size is not None:
        return Advice("Score all the test images.", changed(run.info.command, without=["test_size"]))
    leaks = run.info.data.leaks
    # Only a test set that came with the data is searched for look-alikes, and folds would not enlarge that.
    drew_test_set = leaks is not None and leaks.lookalikes is None and not is_fixed(run)
    if run.info.training and drew_test_set and not run.resamples and _has_groups_for_folds(run):
        return Advice("Cross-validate, which tests every image.", changed(run.info.command, folds=_FOLDS))
    return None


def colour(run: Run) -> Advice | None:
    if not run.info.settings.grayscale or run.images is None or not np.ptp(run.images.test[:100], axis=3).any():
        return None
    return Advice("Train in colour.", changed(run.info.command, without=["grayscale"]))


def augmentation(run: Run) -> Advice | None:
    if run.info.settings.recipe not in _AUGMENTING or not has_option(run.info.command, "augment", False):
        return None
    return Advice("Let it augment its images.", changed(run.info.command, without=["augment"]))


def pretrained(run: Run) -> Advice | None:
    if not run.info.training or run.info.training.recipe == "dinov2":
        return None
    command = changed(run.info.command, without=[*_SCHEDULE, *_FROM_SCRATCH_ONLY, "weights"], recipe="dinov2")
    return Advice("Try dinov2, a pretrained network that needs few images.", command)


def balanced(run: Run) -> Advice | None:
    if not run.info.training or is_pretrained(run) or run.info.training.recipe in _AUGMENTING:
        return None
    command = changed(run.info.command, without=_SCHEDULE, recipe="balanced")
    return Advice("Try balanced, which augments its images and calibrates itself.", command)


def stronger_model(run: Run) -> Advice | None:
    """The next step up. On one's own photos that is a pretrained network at once."""
    if not run.info.training:
        return None
    if _has_photos(run) or is_pretrained(run):
        return all_training_images(run) or pretrained(run) or _larger_images(run)
    return all_training_images(run) or balanced(run) or _best(run) or pretrained(run)


def less_overfitting(run: Run) -> Advice | None:
    """As `stronger_model`, but for `best`, whose wider network would only learn more by heart."""
    if step := all_training_images(run) or augmentation(run):
        return step
    return pretrained(run) if _has_photos(run) else balanced(run) or pretrained(run)


def more_epochs(run: Run) -> Advice | None:
    if run.info.training is None or run.history is None:
        return None
    epochs = max(4, 2 * run.info.training.epochs_planned)
    return Advice("Train for longer.", changed(run.info.command, epochs=epochs))


def calibration(run: Run) -> Advice | None:
    if not (training := run.info.training):
        return None
    if run.info.settings.validation == 0 and has_option(run.info.command, "validation"):
        return Advice("Hold images back to calibrate on.", changed(run.info.command, without=["validation"]))
    if training.temperature is None:
        return balanced(run) or pretrained(run)
    held_back = sum(run.info.data.counts.get("validation", []))
    # A head that is solved without epochs is calibrated on all its training images already.
    has_few = run.history is not None and held_back < _ENOUGH_TO_CALIBRATE
    if has_few and not run.resamples and _has_groups_for_folds(run):
        command = changed(run.info.command, without=["test_size"], folds=_FOLDS)
        return Advice("Cross-validate, which calibrates it several times over.", command)
    return None


def cut_for(run: Run, rare_class: str) -> Advice | None:
    """Of two classes: a threshold at which the rare one is found."""
    if not run.info.training or len(run.classes) != 2 or run.info.threshold:
        return None
    positive = run.info.positive or rare_class
    statistic = "sensitivity" if positive == rare_class else "specificity"
    command = changed(run.info.command, without=["validation"], positive=positive, threshold=f"{statistic}>=0.9")
    return Advice(f"Let it choose a cut, on validation images, that finds 90% of {rare_class}.", command)


def _best(run: Run) -> Advice | None:
    if run.info.settings.recipe != "balanced":
        return None
    command = changed(run.info.command, without=_SCHEDULE, recipe="best")
    return Advice("Try best, a wider network that trains about seven times as long.", command)


def _larger_images(run: Run) -> Advice | None:
    if not _has_photos(run) or (run.info.settings.image_size or 0) >= _LARGER_IMAGES:
        return None
    command = changed(run.info.command, image_size=_LARGER_IMAGES)
    return Advice("If small details tell the classes apart, show the network more pixels.", command)


def _has_photos(run: Run) -> bool:
    return run.images is not None and run.images.test.shape[1] == THUMBNAIL_SIZE


def _has_groups_for_folds(run: Run) -> bool:
    train = run.items[run.items["split"] == "train"]
    if "group" not in train:
        return len(train) >= _FOLDS
    return train["group"].nunique() + train["group"].isna().sum() >= _FOLDS
