"""A finished run in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.metrics import ConfusionMatrix, confusion_matrix
from cifar_report.predictions.record import Predictions
from cifar_report.runs.schema import RunInfo
from cifar_report.tables.groups import group_codes
from cifar_report.tables.items import ids_of
from cifar_report.tables.join import find_rows

MODEL_FILE = "model.keras"


@dataclass
class Images:
    """Thumbnails as (count, height, width, channels), in their original colours."""

    test_rows: NDArray[np.integer[Any]]  # the rows of `Run.test` that have one
    test: NDArray[np.uint8]
    audit_rows: NDArray[np.integer[Any]] | None = None  # the rows of `Run.items` that the audit shows
    audit: NDArray[np.uint8] | None = None
    train: NDArray[np.uint8] | None = None  # the first 21 training images
    train_labels: NDArray[np.integer[Any]] | None = None
    augmented: NDArray[np.uint8] | None = None  # the same images as the network saw them in one epoch
    explained_rows: NDArray[np.integer[Any]] | None = None  # the mistakes of `Run.test` that the next two describe
    heat_maps: NDArray[np.uint8] | None = None  # (mistakes, cells, cells), with 255 for the hottest cell
    neighbours: NDArray[np.integer[Any]] | None = None  # (mistakes, 3): places in the next two, or -1
    neighbour_rows: NDArray[np.integer[Any]] | None = None  # rows of `Run.items`
    neighbour_images: NDArray[np.uint8] | None = None
    features: NDArray[np.float32] | None = None  # a pretrained network's, for the first training image
    leaks: NDArray[np.uint8] | None = None  # (pairs, 2, ...): the first of `Leaks.pairs`, test and training


@dataclass(repr=False)
class Run:
    """A finished run, as `run`, `evaluate`, `ensemble` and `load_run` return it.

    Attributes
    ----------
    path : Path
        Its folder.
    accuracy : float
        On the test items, from 0 to 1.
    classes : list of str
        The class names, in order.
    confusion_matrix : cifar_report.metrics.ConfusionMatrix
        caret's statistics and printout.
    metrics : dict
        The content of metrics.json, with the intervals that allow for groups, the folds and the slices.
    items : DataFrame
        The table of items.csv: `id`, `label`, `split`, and where known `fold`, `group` and your other columns.
    predictions : DataFrame
        The table of predictions.csv: `id`, `actual`, `predicted`, `p_<class>`, and the items' other columns.
    history : DataFrame or None
        A row for each epoch: loss, accuracy, their `val_` twins, learning rate and seconds.
    report_path, model_path : Path
        The HTML report, and the Keras model of a trained run.

    Examples
    --------
    >>> import cifar_report
    >>> run = cifar_report.evaluate(["cat", "cat", "dog", "dog"], truth=["cat", "dog", "dog", "dog"], verbose=False)
    >>> run.accuracy, run.classes
    (0.75, ['cat', 'dog'])
    >>> list(run.predictions.columns)
    ['id', 'actual', 'predicted']
    """

    path: Path
    info: RunInfo
    items: pd.DataFrame
    test: Predictions  # with folds and no test split: each item's first prediction out of fold
    metrics: dict[str, Any] = field(default_factory=dict)
    validation: Predictions | None = None
    resamples: dict[str, Predictions] = field(default_factory=dict)  # by the name of the fold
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
        return self.path / MODEL_FILE

    @cached_property
    def test_items(self) -> pd.DataFrame:
        """The rows of `items` that were scored, in the order of `test`."""
        return self.items.iloc[find_rows(self.test.ids, ids_of(self.items))].reset_index(drop=True)

    @cached_property
    def test_groups(self) -> NDArray[np.intp] | None:
        return self.groups_of(self.test.ids)

    def groups_of(self, ids: NDArray[np.object_]) -> NDArray[np.intp] | None:
        """Which of some items belong together.

        Parameters
        ----------
        ids : ndarray of shape (n,)
            Ids from `items`.

        Returns
        -------
        ndarray of shape (n,), or None
            A number for each item's group; None if the run has no groups.
        """
        if "group" not in self.items:
            return None
        return group_codes(self.items["group"].iloc[find_rows(ids, ids_of(self.items))])

    @property
    def is_out_of_fold(self) -> bool:
        """Whether the scored items are those of the folds, and not a test split."""
        return "fold" in self.items and bool(self.test_items["fold"].notna().all())

    @property
    def predictions(self) -> pd.DataFrame:
        table = pd.DataFrame(
            {
                "id": self.test_items["id"],
                "actual": pd.Categorical.from_codes(self.test.actual, pd.Index(self.classes)),
                "predicted": pd.Categorical.from_codes(self.test.predicted, pd.Index(self.classes)),
            }
        )
        parts = [table]
        if self.test.probabilities is not None:
            parts.append(pd.DataFrame(self.test.probabilities, columns=[f"p_{name}" for name in self.classes]))
        other_columns = self.test_items.drop(columns=["id", "label", "split"]).dropna(axis=1, how="all")
        return pd.concat([*parts, other_columns], axis=1)

    @property
    def confusion_matrix(self) -> ConfusionMatrix:
        return confusion_matrix(
            pd.Categorical.from_codes(self.test.actual, pd.Index(self.classes)),
            pd.Categorical.from_codes(self.test.predicted, pd.Index(self.classes)),
            positive=self.info.positive,
        )

    def __repr__(self) -> str:
        return f"<Run {self.info.title!r}: accuracy {self.accuracy:.2%}, in {self.path}>"

    def _repr_html_(self) -> str:
        heading = f"<b>{escape(self.info.title)}</b>: accuracy {self.accuracy:.2%}"
        place = f"<code>{escape(str(self.report_path))}</code>"
        return f"<p>{heading}. Full report: {place}</p>{self.confusion_matrix._repr_html_()}"
