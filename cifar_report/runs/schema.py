"""What a run holds. `RunInfo` is run.json, field for field."""

from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.metrics import ConfusionMatrix, confusion_matrix
from cifar_report.metrics.statistics import agreement_z_score

FORMAT_VERSION = 1


@dataclass
class DataSummary:
    name: str  # "CIFAR-10", or a file's or folder's own name; never a path
    description: str
    fingerprint: str  # SHA-256 of the items used
    counts: dict[str, list[int]]  # "train", "validation", "test" → items of each class
    benchmark: str | None = None  # "cifar10" or "cifar100", when scored on its whole official test set
    image_size: tuple[int, int] | None = None
    duplicates: list[tuple[str, str]] | None = None  # (test id, identical training id); None: not checked
    broken: list[tuple[str, str]] = field(default_factory=list)  # (file, why it was left out)


@dataclass
class Layer:
    name: str
    kind: str
    output_shape: str
    parameters: int


@dataclass
class TrainingSummary:
    recipe: str
    description: str
    grayscale: bool
    layers: list[Layer]
    parameters: int
    epochs_planned: int
    stopped_epoch: int  # epochs count from 1
    best_epoch: int  # the one whose weights the model has
    train_accuracy: float  # of the final model, with no augmentation or dropout
    train_accuracy_items: int
    temperature: float | None = None
    mirror_averaging: bool = False
    accuracy_without_mirroring: float | None = None  # on the test set, from each image as it is
    shift_averaging: bool = False


@dataclass
class Member:
    name: str
    command: str
    accuracy: float
    classes: list[str]  # in the order of its model's outputs
    model: str | None  # its copy in the ensemble's folder
    image_size: tuple[int, int] | None


@dataclass
class EnsembleSummary:
    method: Literal["mean", "vote"]
    members: list[Member]
    accuracy_by_size: list[list[float]]  # of subsets of 1, 2, ... members


@dataclass
class RunInfo:
    kind: Literal["trained", "evaluated", "ensemble"]
    title: str
    created: str  # ISO 8601, UTC
    command: str  # reproduces the run; holds no absolute path
    classes: list[str]
    settings: dict[str, Any]
    data: DataSummary
    versions: dict[str, str]
    hardware: dict[str, str]
    seconds: dict[str, float]  # for each stage; they add up to the time taken
    positive: str | None = None
    training: TrainingSummary | None = None
    ensemble: EnsembleSummary | None = None
    notes: list[str] = field(default_factory=list)  # what the reader should know, such as dropped rows
    files: list[str] = field(default_factory=list)  # what we wrote, so all that --overwrite may replace
    format_version: int = FORMAT_VERSION


@dataclass
class Predictions:
    """A row for each item. Labels are positions in `RunInfo.classes`."""

    ids: NDArray[np.object_]  # of str, unique
    actual: NDArray[np.integer[Any]]
    predicted: NDArray[np.integer[Any]]
    probabilities: NDArray[np.floating[Any]] | None = None  # (items, classes)


@dataclass
class Images:
    """Thumbnails as (count, height, width, channels), in their original colours."""

    test_rows: NDArray[np.integer[Any]]  # the rows of `Run.test` that have one
    test: NDArray[np.uint8]
    train: NDArray[np.uint8] | None = None  # the first 21 training images
    train_labels: NDArray[np.integer[Any]] | None = None
    augmented: NDArray[np.uint8] | None = None  # the same images as the network saw them in one epoch
    features: NDArray[np.float32] | None = None  # a pretrained network's, for the first training image


@dataclass(repr=False)
class Run:
    """A finished run: its description, its predictions and their statistics."""

    path: Path
    info: RunInfo
    test: Predictions
    metrics: dict[str, Any]  # metrics.json
    validation: Predictions | None = None
    # epoch, loss, accuracy, val_loss, val_accuracy, learning_rate, seconds; no val_ without validation data
    history: pd.DataFrame | None = None
    images: Images | None = None

    @property
    def classes(self) -> list[str]:
        return self.info.classes

    @property
    def accuracy(self) -> float:
        return self.metrics["overall"]["Accuracy"]

    @property
    def report_path(self) -> Path:
        return self.path / "report.html"

    @property
    def model_path(self) -> Path:
        return self.path / "model.keras"

    @property
    def predictions(self) -> pd.DataFrame:
        """The table of predictions.csv: id, actual, predicted, and p_<class> for each class."""
        table = pd.DataFrame(
            {
                "id": self.test.ids,
                "actual": pd.Categorical.from_codes(self.test.actual, self.classes),
                "predicted": pd.Categorical.from_codes(self.test.predicted, self.classes),
            }
        )
        if self.test.probabilities is None:
            return table
        scores = pd.DataFrame(self.test.probabilities, columns=[f"p_{name}" for name in self.classes])
        return pd.concat([table, scores], axis=1)

    @property
    def confusion_matrix(self) -> ConfusionMatrix:
        return confusion_matrix(
            pd.Categorical.from_codes(self.test.actual, self.classes),
            pd.Categorical.from_codes(self.test.predicted, self.classes),
            positive=self.info.positive,
        )

    @property
    def no_better_than_chance(self) -> bool:
        """Whether it neither beats always naming the largest class, nor agrees with the truth beyond luck."""
        if self.beats_largest_class:
            return False
        rows = self.metrics["by_class"].values()
        actual, predicted = (np.array([row[name] for row in rows]) for name in ("Prevalence", "Detection Prevalence"))
        return not agreement_z_score(self.accuracy, actual, predicted, self.metrics["n"]) > 3

    @property
    def beats_largest_class(self) -> bool:
        return self.metrics["overall"]["AccuracyPValue"] < 0.05

    def __repr__(self) -> str:
        return f"<Run {self.info.title!r}: accuracy {self.accuracy:.2%}, in {self.path}>"

    def _repr_html_(self) -> str:
        heading = f"<b>{escape(self.info.title)}</b>: accuracy {self.accuracy:.2%}"
        place = f"<code>{escape(str(self.report_path))}</code>"
        return f"<p>{heading}. Full report: {place}</p>{self.confusion_matrix._repr_html_()}"
