"""Every command's options, defined once: for its flags, its Python function, its repeat command and resuming.

This module imports nothing slow, so that `--help` is instant.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from cifar_report.workflow.option_fields import Checked, Option

if TYPE_CHECKING:
    import keras
    import pandas as pd
    from numpy.typing import ArrayLike

    from cifar_report.datasets.sources import DataSource
    from cifar_report.recipe.schema import Recipe
    from cifar_report.runs.run import Run

FileName: TypeAlias = str | PathLike[str]

_MANY = 10**8
_NO_IMAGES = Option(
    "Keep every image of the data out of the output.",
    switch="off",
    in_python="False keeps every image of the data out of the output.",
)
_DATA = Option(
    "cifar10, cifar100, digits, a folder or an archive of images, a manifest, or an .npz file.",
    "NAME|PATH",
    default="$CIFAR_REPORT_DATA, else cifar10",
    in_python="Or a Dataset, (x, y), or ((x_train, y_train), (x_test, y_test)), with images of shape "
    "(n, height, width, 1 or 3).",
)
_RUNS = Option("The runs, or their folders.")


@dataclass(frozen=True, kw_only=True)
class _Page(Checked):
    title: Annotated["str | None", Option("The page's title.", "TEXT", repeats_run=False)] = None
    verbose: Annotated[bool, Option("False turns progress off. Warnings still show.", repeats_run=False)] = True


@dataclass(frozen=True, kw_only=True)
class _PageWithImages(_Page):
    images: Annotated[bool, _NO_IMAGES] = True


@dataclass(frozen=True, kw_only=True)
class _Output(Checked):
    out: Annotated[
        "FileName | None", Option("The output folder.", "DIR", default="a new one in reports/", repeats_run=False)
    ] = None
    overwrite: Annotated[
        bool, Option("Replace what an earlier command wrote to that folder.", switch="on", repeats_run=False)
    ] = False


@dataclass(frozen=True, kw_only=True)
class _NewRun(_Output, _PageWithImages):
    require: Annotated[
        "Sequence[str]",
        Option(
            'A rule that must hold, such as "accuracy>=0.9" or "sensitivity_lower[cat]>=0.8".',
            "RULE",
            repeatable=True,
            in_python="If one fails, RequirementError is raised once the run is saved.",
            repeats_run=False,
        ),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class Scoring(Checked):
    group: Annotated[
        "str | None",
        Option(
            "Items that belong together, such as a patient's: a column, a regular expression that picks the group "
            "out of the path, or none.",
            "COLUMN|PATTERN",
            default="a column named like group, patient or subject; in training, else look-alike images",
        ),
    ] = None
    by: Annotated[
        "Sequence[str]", Option("Also give the statistics for each value of this column.", "COLUMN", repeatable=True)
    ] = ()
    positive: Annotated[
        "str | int | None",
        Option(
            "The positive one of two classes.", "CLASS", default="the evident one, such as 1 or yes; else the first"
        ),
    ] = None
    threshold: Annotated[
        "float | str | None",
        Option(
            "Call an item positive from this probability up. In training it may be a rule, such as "
            '"sensitivity>=0.95", which picks the cut on validation data.',
            "P|RULE",
        ),
    ] = None
    encoding: Annotated[
        "str | None", Option("The text files' encoding, such as cp1251.", "NAME", default="UTF-8, or else a guess")
    ] = None


@dataclass(frozen=True, kw_only=True)
class Training(Scoring):
    """None stands for an option that was not given, so that a resumed run keeps what it began with."""

    data: Annotated["DataSource | None", _DATA] = None
    classes: Annotated["Sequence[str] | None", Option("Names for the labels of arrays.")] = None
    path: Annotated[
        "str | None",
        Option('Which files: a manifest\'s column, by name or number; or a pattern such as "*.jpg".', "COLUMN"),
    ] = None
    label: Annotated[
        "str | None",
        Option(
            "Which labels: a manifest's column, or its one-hot columns with commas; for folders, "
            "a level or a regular expression.",
            "COLUMN",
        ),
    ] = None
    image_root: Annotated["FileName | None", Option("The folder or archive with a manifest's images.", "ROOT")] = None
    folds: Annotated[
        "int | None",
        Option(
            "Cross-validate with this many folds.",
            "K",
            default="one hold-out; 5 for dinov2 with no test split",
            limits=(2, 100),
        ),
    ] = None
    repeats: Annotated["int | None", Option("Draw the folds this often.", "R", default="1", limits=(1, 100))] = None
    epochs: Annotated["int | None", Option("At most this many.", "N", default="the recipe's", limits=(1, 10_000))] = (
        None
    )
    patience: Annotated[
        "int | None",
        Option("Stop after N epochs with no lower validation loss.", "N", default="the recipe's", limits=(0, 10_000)),
    ] = None
    batch_size: Annotated[
        "int | None", Option("Images in each step.", "N", default="the recipe's", limits=(2, 65_536))
    ] = None
    validation: Annotated[
        "float | None",
        Option("The share of training images held back.", "SHARE", default="the recipe's", limits=(0, 0.9)),
    ] = None
    train_size: Annotated[
        "int | None", Option("Use only N images for training and validation.", "N", limits=(2, _MANY))
    ] = None
    test_size: Annotated["int | None", Option("Use only N test images.", "N", limits=(2, _MANY))] = None
    image_size: Annotated[
        "int | None", Option("Fit images to N×N pixels.", "N", default="32; for dinov2, 154 or 196", limits=(8, 512))
    ] = None
    fit: Annotated[
        "Literal['whole', 'crop'] | None",
        Option(
            "Stretch the whole image to a square, or crop it to its central one.",
            "whole|crop",
            default="whole",
            choices=("whole", "crop"),
        ),
    ] = None
    flip: Annotated["bool | None", Option("Use mirror images.", switch="both", default="only for CIFAR")] = None
    augment: Annotated[
        "bool | None",
        Option("Train on the images just as they are.", switch="off", in_python="False turns augmentation off."),
    ] = None
    weights: Annotated[
        "FileName | None", Option("A folder with a pretrained recipe's weights.", "DIR", default="from huggingface.co")
    ] = None


@dataclass(frozen=True)
class RunOptions(Training, _NewRun):
    data: Annotated["DataSource | None", _DATA] = None
    _: KW_ONLY
    grayscale: Annotated["bool | None", Option("Convert the images to gray.", switch="on")] = None
    recipe: Annotated[
        "str | Recipe | keras.Model | None",
        Option(
            "One of those that `recipes` lists.",
            "NAME",
            default="dinov2 for photos, and balanced for tiny images such as CIFAR's",
            in_python="Or a Recipe, or a Keras model that takes pixels from 0 to 1.",
        ),
    ] = None
    seed: Annotated[
        "int | None", Option("The same seed gives the same predictions.", "N", default="0", limits=(0, 2**32 - 1))
    ] = None
    resume: Annotated[
        bool,
        Option("Go on with the unfinished run in the output folder, with its options.", switch="on", repeats_run=False),
    ] = False


@dataclass(frozen=True)
class SweepOptions(Training, _PageWithImages):
    recipes: Annotated["Sequence[str | Recipe]", Option("The recipes to try.")]
    _: KW_ONLY
    seeds: Annotated[int, Option("Run each with the seeds 0 to N - 1.", "N", default="1", limits=(1, 200))] = 1
    grayscale: Annotated[
        "bool | Sequence[bool]", Option("Train in gray.", switch="on", in_python="[True, False] runs both.")
    ] = False
    scheduler: Annotated["str | None", Option("Run the jobs on this Dask cluster.", "ADDRESS")] = None
    out: Annotated["FileName | None", Option("For the runs and the page.", "DIR", default="reports/sweep")] = None


@dataclass(frozen=True)
class EvaluateOptions(Scoring, _NewRun):
    file: Annotated[
        "FileName | pd.DataFrame | ArrayLike",
        Option("A table or an .npy file; a DataFrame; or predicted labels of shape (n,), or scores of (n, classes)."),
    ]
    _: KW_ONLY
    truth: Annotated[
        "FileName | ArrayLike | None",
        Option("The true labels: a column, or a file.", "COLUMN|FILE", in_python="Or an array of shape (n,)."),
    ] = None
    predicted: Annotated["str | None", Option("The column of predicted labels.", "COLUMN")] = None
    scores: Annotated["str | None", Option("What the score columns' names start with.", "PREFIX|COLUMN")] = None
    classes: Annotated[
        "FileName | Sequence[str] | None",
        Option("Class names, one a line, in the order of the score columns.", "FILE", in_python="Or a list."),
    ] = None
    data: Annotated["DataSource | None", Option("Show this data set's test images and class names.", "NAME|PATH")] = (
        None
    )
    image_root: Annotated["FileName | None", Option("Show the photos that the path column names.", "ROOT")] = None


@dataclass(frozen=True)
class EnsembleOptions(_NewRun):
    runs: Annotated["Sequence[FileName | Run]", _RUNS]
    _: KW_ONLY
    method: Annotated[
        "Literal['mean', 'vote']",
        Option("Average the probabilities, or count votes.", "mean|vote", default="mean", choices=("mean", "vote")),
    ] = "mean"


@dataclass(frozen=True)
class CompareOptions(_Output, _PageWithImages):
    runs: Annotated["Sequence[FileName | Run]", _RUNS]
    _: KW_ONLY
    fail_if_worse: Annotated[
        bool,
        Option(
            "Fail if a run is really worse than the first.",
            switch="on",
            in_python="RequirementError is raised once the page is written.",
        ),
    ] = False


@dataclass(frozen=True)
class ReportOptions(_PageWithImages):
    run: Annotated["FileName | Run", Option("The run, or its folder.")]


@dataclass(frozen=True)
class PredictOptions(_Output, _Page):
    run: Annotated["FileName | Run", Option('A run or its folder; or "imagenet", for InceptionV3\'s own classes.')]
    images: Annotated[
        "FileName | Sequence[FileName] | ArrayLike",
        Option("Files and folders, or pixels of shape (n, height, width, 1 or 3)."),
    ]
    _: KW_ONLY
    top: Annotated[
        "int | None", Option("Classes to show for each image.", "K", default="3; 5 for imagenet", limits=(1, 5_000))
    ] = None
    min_confidence: Annotated[
        "float | None", Option("Mark an answer as unsure if its probability is below this.", "P", limits=(0.0, 1.0))
    ] = None
    weights: Annotated["FileName | None", Option("For imagenet, a folder with InceptionV3's weights.", "DIR")] = None
    out: Annotated["FileName | None", Option("Also write a CSV and an HTML grid here.", "DIR")] = None
    show_images: Annotated[bool, _NO_IMAGES] = True


@dataclass(frozen=True)
class ExportOptions(_Output):
    run: Annotated["FileName | Run", Option("A trained run or an ensemble, or its folder.")]
    _: KW_ONLY
    format: Annotated[
        "Literal['litert', 'onnx']",
        Option("The runtime to write for.", "litert|onnx", default="litert", choices=("litert", "onnx")),
    ] = "litert"
    check_images: Annotated[
        "FileName | Sequence[FileName]",
        Option(
            "Check the model on this image file or folder.", "PATH", default="the run's thumbnails", repeatable=True
        ),
    ] = ()
    verbose: Annotated[bool, Option("False turns progress off. Warnings still show.")] = True

    def __post_init__(self) -> None:
        if isinstance(self.check_images, PathLike):
            object.__setattr__(self, "check_images", [self.check_images])
        super().__post_init__()
