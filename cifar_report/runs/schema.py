"""run.json, field for field. docs/run-folder.md says what may change within a format, and a test holds it to that."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cifar_report.datasets.preprocessing import Preprocessing

FORMAT_VERSION = 2


@dataclass
class NetworkInput:
    side: int
    gray: bool


@dataclass
class Settings:
    """All besides the data that decides a run's numbers. None where it does not apply."""

    # Of a trained run.
    recipe: str | None = None
    grayscale: bool | None = None
    seed: int | None = None
    image_size: int | None = None
    fit: str | None = None
    train_size: int | None = None
    test_size: int | None = None
    validation: float | None = None
    folds: int | None = None
    repeats: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    patience: int | None = None
    network: dict[str, Any] | None = None  # its "kind", and what describes that kind
    optimizer: dict[str, Any] | None = None
    augmentation: dict[str, Any] | None = None  # only the changes that are on
    label_smoothing: float | None = None
    mirror_averaging: bool | None = None
    shift_averaging: bool | None = None
    image_scales: list[float] | None = None
    hard_share: float | None = None
    rare_class_boost: float | None = None
    weights_sha256: str | None = None
    # Of an evaluated run: its inputs, as a page may show them.
    file: str | None = None
    truth: str | None = None
    predicted: str | None = None
    scores: str | None = None
    classes: str | None = None
    data: str | None = None
    images: str | None = None
    encoding: str | None = None
    # Of an ensemble.
    method: str | None = None
    members: int | None = None
    # Of any run.
    group: str | None = None  # the column or the pattern that gave the groups
    by: list[str] | None = None
    positive: str | None = None  # only if the user named it
    threshold: str | None = None  # a number or a rule, as the user gave it

    @property
    def network_input(self) -> NetworkInput | None:
        return None if self.image_size is None else NetworkInput(self.image_size, bool(self.grayscale))

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass
class Leaks:
    """Test items that training had a twin of, each as (test id, training id)."""

    identical: list[tuple[str, str]] = field(default_factory=list)
    same_group: list[tuple[str, str]] = field(default_factory=list)
    lookalikes: list[tuple[str, str]] | None = None  # the most alike first; None if they were not looked for

    def pairs(self) -> dict[str, tuple[str, str]]:
        """Test id → (training id, how the two are related)."""
        kinds = {"look-alike": self.lookalikes or [], "same group": self.same_group, "identical": self.identical}
        return {test: (train, kind) for kind, pairs in kinds.items() for test, train in pairs}


@dataclass
class DataSummary:
    name: str  # "CIFAR-10", or a file's or folder's own name; never a path
    description: str
    fingerprint: str  # SHA-256 of the items
    counts: dict[str, list[int]]  # "train", "validation", "test" → items of each class
    benchmark: str | None = None  # "cifar10" or "cifar100", when scored on its whole official test set
    image_size: tuple[int, int] | None = None
    preprocessing: Preprocessing | None = None
    grouping: Literal["given", "look-alikes"] | None = None  # where the items' `group` came from
    leaks: Leaks | None = None  # None: not checked
    broken: list[tuple[str, str]] = field(default_factory=list)  # (file, why it was left out)
    blank: list[str] = field(default_factory=list)  # ids of images that are all one colour


Problem = Literal["label", "look-alike", "outlier", "blank", "broken"]


@dataclass
class AuditEntry:
    """A row of audit.csv."""

    id: str
    problem: Problem
    score: float | None  # the suggested class's probability; the similarity; or the outlier's standard score
    suggestion: str  # the likelier class; the look-alike's id; or what to do


@dataclass
class Audit:
    entries: list[AuditEntry]  # by problem, the gravest of each first
    labels_judged: int  # items that a model scored without having trained on them
    too_weak: bool  # to tell a wrong label from its own mistake, so that none is accused
    images_checked: bool = False  # for look-alikes with different labels, and for outliers


@dataclass
class Threshold:
    """An item is called positive if its probability is at least `value`."""

    value: float
    rule: str | None = None  # such as "sensitivity>=0.95", if a rule chose the value
    promised: bool | None = None  # whether the rule should hold on new data nine times in ten
    items_needed: int | None = None  # to promise that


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
    head: str | None = None  # in words, if it was solved in closed form; there are then no epochs and no history


@dataclass
class Explanations:
    """How the heat maps and the nearest training images in images.npz were found."""

    heat_maps: Literal["occlusion", "patches"] | None
    searched: int  # training images; with folds, the fewest of any fold
    searched_all: bool


@dataclass
class AlikeMistakes:
    """Items of one class that look alike, and hold more of its mistakes than luck explains."""

    ids: list[str]  # of the mistakes among them
    alike_items: int
    other_items: int  # of the same class, in the sample that was compared
    other_mistakes: int
    p_value: float  # allows for the search over all classes and neighbourhoods


@dataclass
class Member:
    name: str
    command: str
    accuracy: float
    classes: list[str]  # in the order of its model's outputs
    model: str | None  # its copy in the ensemble's folder
    image_size: tuple[int, int] | None
    preprocessing: Preprocessing | None = None
    threshold: float | None = None  # for the ensemble's positive class


@dataclass
class MemberGap:
    """The ensemble's accuracy minus its best member's, with the paired test's 95% limits."""

    member: str
    difference: float
    lower: float
    upper: float
    p_value: float  # after Holm's correction over all members


@dataclass
class EnsembleSummary:
    method: Literal["mean", "vote"]
    members: list[Member]
    accuracy_by_size: list[list[float]]  # of subsets of 1, 2, ... members
    against_best: MemberGap | None = None


@dataclass
class RunInfo:
    kind: Literal["trained", "evaluated", "ensemble"]
    title: str
    created: str  # ISO 8601, UTC
    command: str  # repeats the run; holds no absolute path
    classes: list[str]
    settings: Settings
    data: DataSummary
    versions: dict[str, str]
    hardware: dict[str, str]
    seconds: dict[str, float]  # for each stage; they add up to the time taken
    positive: str | None = None  # of two classes; None stands for the first
    threshold: Threshold | None = None
    requirements: list[str] = field(default_factory=list)  # the rules that `run --resume` checks again
    audit: Audit | None = None
    training: TrainingSummary | None = None
    explanations: Explanations | None = None
    alike_mistakes: AlikeMistakes | None = None
    ensemble: EnsembleSummary | None = None
    notes: list[str] = field(default_factory=list)  # what the reader should know, such as dropped rows
    alerts: list[str] = field(default_factory=list)  # what the reader must know first, such as a recipe not had
    files: list[str] = field(default_factory=list)  # what we wrote, so all that may be replaced
    format_version: int = FORMAT_VERSION  # of the folder; an older one is migrated as it is read

    @property
    def positive_column(self) -> int:
        return 0 if self.positive is None else self.classes.index(self.positive)
