"""The tutorials' four plots. Each draws on the given Axes, or on a new figure, and returns the Axes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.labels.codes import encode
from cifar_report.metrics import ConfusionMatrix
from cifar_report.report.figures.style import BLUE, FAINT, ORANGE, legend_above, percent_ticks, short

_ANNOTATED, _NAMED = 20, 40  # classes up to which cells show numbers, and axes show names
_GRID_COLUMNS, _GRID_IMAGES = 7, 21
_MOST_PIXELS = 500


class History(Protocol):
    """What Keras's `fit` returns."""

    history: dict[str, list[float]]


def plot_confusion(
    matrix: ConfusionMatrix, ax: Axes | None = None, *, normalize: Literal["actual", "predicted"] | None = None
) -> Axes:
    """The confusion matrix as a heatmap, with actual classes in rows.

    Parameters
    ----------
    matrix : cifar_report.metrics.ConfusionMatrix
        From `metrics.confusion_matrix`, or a run's `confusion_matrix`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Without it, on a new figure.
    normalize : {None, "actual", "predicted"}, default None
        Show counts, or shares of each actual or of each predicted class.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from cifar_report.metrics import confusion_matrix
    >>> plot_confusion(confusion_matrix(["cat", "dog"], ["cat", "cat"])).get_ylabel()
    'Actual class'
    """
    if normalize not in (None, "actual", "predicted"):
        raise InputError(f"normalize must be None, 'actual' or 'predicted'; got {normalize!r}.")
    ax = ax or _new_figure(7, 6).add_subplot()
    values, count = matrix.counts.T, len(matrix.labels)
    if normalize:
        values = values / np.maximum(values.sum(axis=int(normalize == "actual"), keepdims=True), 1e-300)
    if count <= _NAMED:
        layout = ".0%" if normalize else "d" if values.dtype.kind == "i" else ".3g"
        size = {"size": min(10, 95 / count)}
        # seaborn would draw the whole figure just to see whether its tick labels overlap.
        seaborn.heatmap(
            values, ax=ax, cmap="Blues", vmin=0, annot=count <= _ANNOTATED, fmt=layout, annot_kws=size,
            cbar=count > _ANNOTATED, xticklabels=False, yticklabels=False,
        )  # fmt: skip
        names, ticks = [short(label) for label in matrix.labels], np.arange(count) + 0.5
        slanted = max(map(len, names)) > 3
        ax.set_xticks(
            ticks,
            names,
            rotation=45 * slanted,
            ha="right" if slanted else "center",
            rotation_mode="anchor",
            parse_math=False,
        )
        ax.set_yticks(ticks, names, parse_math=False)
    else:
        # With more classes than pixels, each pixel shows the largest value of its block.
        starts = np.linspace(0, count, min(count, _MOST_PIXELS), endpoint=False).astype(int)
        blocks = np.maximum.reduceat(np.maximum.reduceat(values, starts, axis=0), starts, axis=1)
        shades = np.sqrt(blocks)  # so that a few mistakes still show beside a full diagonal
        blues, extent = seaborn.color_palette("Blues", as_cmap=True), (-0.5, count - 0.5, count - 0.5, -0.5)
        ax.imshow(shades, blues, interpolation="none", aspect="auto", extent=extent)
        ax.grid(False)
    ax.set(xlabel="Predicted class", ylabel="Actual class")
    return ax


def plot_history(
    history: pd.DataFrame | Mapping[str, Sequence[float]] | History,
    ax: Axes | None = None,
    *,
    metric: str | None = None,
    best_epoch: int | None = None,
) -> Axes | list[Axes]:
    """Points and a smoothed line for training and validation, as R's keras draws them.

    Parameters
    ----------
    history : DataFrame, dict of lists, or keras.callbacks.History
        A run's `history`, or what Keras's `fit` returns: a value for each epoch.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Without it, on a new figure.
    metric : str, optional
        A column such as "loss" or "accuracy"; its `val_` twin is drawn too. Without it and `ax`, both of those are
        drawn side by side.
    best_epoch : int, optional
        An epoch to mark, counted from 1.

    Returns
    -------
    matplotlib.axes.Axes, or a list of them
        A list if neither `metric` nor `ax` was given.

    Examples
    --------
    >>> plot_history({"loss": [2.0, 1.2, 0.9], "val_loss": [1.8, 1.3, 1.4]}, metric="loss", best_epoch=2).get_xlabel()
    'Epoch'
    """
    table = pd.DataFrame(getattr(history, "history", history))
    if metric is None and ax is None:
        metrics = [name for name in ("loss", "accuracy") if name in table] or ["loss"]
        axes = _new_figure(5 * len(metrics), 3.6).subplots(1, len(metrics), squeeze=False)[0]
        return [draw_history(table, each, name, best_epoch) for each, name in zip(axes, metrics, strict=True)]
    return draw_history(table, ax, metric or "loss", best_epoch)


def draw_history(table: pd.DataFrame, ax: Axes | None, metric: str, best_epoch: int | None) -> Axes:
    if metric not in table:
        raise InputError(f"The history has no {metric!r}. It has: {', '.join(map(str, table.columns)) or 'nothing'}.")
    ax = ax or _new_figure(5, 3.6).add_subplot()
    epochs = np.arange(1, len(table) + 1)
    for column, label, colour, marker in (
        (metric, "Training", BLUE, "o"),
        (f"val_{metric}", "Validation", ORANGE, "s"),
    ):
        if column in table:
            values = table[column].to_numpy(float)
            seaborn.scatterplot(
                x=epochs,
                y=values,
                ax=ax,
                color=colour,
                marker=marker,
                s=22,
                linewidth=0,
                label=label,
                legend=False,
            )
            ax.plot(*_smoothed(epochs, values), color=colour, linewidth=1.4, alpha=0.7)
    if best_epoch is not None:
        ax.axvline(
            best_epoch,
            color=FAINT,
            linestyle="--",
            label="Best, and last" if best_epoch == len(table) else "Best",
        )
        if best_epoch < len(table):
            ax.axvline(len(table), color=FAINT, linestyle=":", label="Stopped")
    ax.set(xlabel="Epoch", ylabel=metric.capitalize(), xlim=(0.5, len(table) + 0.5))
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    if metric == "accuracy":
        ax.yaxis.set_major_formatter(percent_ticks())
    legend_above(ax)
    return ax


def plot_samples(
    images: ArrayLike, labels: ArrayLike | None = None, classes: Sequence[object] | None = None, ax: Axes | None = None
) -> Axes:
    """The first 21 images in a 3×7 grid.

    Parameters
    ----------
    images : array of shape (n, height, width) or (n, height, width, 1 or 3)
        Bytes, or floats from 0 to 1.
    labels : array of shape (n,), (n, 1) or (n, classes), optional
        Their captions: labels, or one-hot rows.
    classes : sequence, optional
        Names for labels that are numbers or rows.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Without it, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> len(plot_samples(np.zeros((30, 8, 8, 3), np.uint8), [0, 1] * 15, ["cat", "dog"]).images)
    21
    """
    return _grid(images, [""] * _GRID_IMAGES if labels is None else _names(labels, classes), None, ax)


def plot_predictions(
    images: ArrayLike,
    actual: ArrayLike,
    predicted: ArrayLike,
    classes: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The first 21 images with their actual and predicted classes. Mistakes are marked.

    Parameters
    ----------
    images : array of shape (n, height, width) or (n, height, width, 1 or 3)
        Bytes, or floats from 0 to 1.
    actual, predicted : arrays of shape (n,), (n, 1) or (n, classes)
        Labels, one-hot rows or probabilities.
    classes : sequence, optional
        Names for labels that are numbers or rows.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Without it, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> axes = plot_predictions(np.zeros((1, 8, 8), np.uint8), [0], [[0.2, 0.8]], ["cat", "dog"])
    >>> axes.texts[0].get_text().split()
    ['cat', '✗', 'dog']
    """
    pairs = list(zip(_names(actual, classes), _names(predicted, classes), strict=True))
    captions = [f"{truth}\n{'✓' if truth == guess else '✗'} {guess}" for truth, guess in pairs]
    return _grid(images, captions, [truth != guess for truth, guess in pairs], ax)


def _new_figure(width: float, height: float) -> Any:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def _names(labels: Any, classes: Sequence[Any] | None) -> list[str]:
    coded = encode(labels[:_GRID_IMAGES], "labels")
    values = [coded.values[code] if code >= 0 else "?" for code in coded.codes]
    return [
        str(classes[v] if classes is not None and isinstance(v, int) and 0 <= v < len(classes) else v) for v in values
    ]


def _grid(images: Any, captions: list[str], wrong: list[bool] | None, ax: Axes | None) -> Axes:
    """All on one Axes, which draws ten times faster than 21 of them."""
    shown = np.asarray(images[:_GRID_IMAGES])
    shown = shown[..., None] if shown.ndim == 3 else shown
    if shown.ndim != 4 or shown.shape[3] not in (1, 3) or not 0 < len(shown) <= len(captions):
        raise InputError(f"Give images of shape (n, height, width, 1 or 3) and a label for each; got {shown.shape}.")
    pixels = np.clip(shown / (255 if shown.dtype == np.uint8 or shown.max() > 1 else 1), 0, 1)
    ax = ax or _new_figure(10, 5.6).add_subplot()
    row_height = 1.15 if wrong is None else 1.3
    for index, image in enumerate(np.broadcast_to(pixels, (*pixels.shape[:3], 3))):
        x, y = index % _GRID_COLUMNS, index // _GRID_COLUMNS * row_height
        ax.imshow(image, extent=(x + 0.05, x + 0.95, y + 0.9, y), interpolation="none")
        caption = "\n".join(short(line, 18) for line in captions[index].split("\n"))
        emphasis: dict[str, Any] = {"color": ORANGE, "weight": "bold"} if wrong and wrong[index] else {}
        ax.text(x + 0.5, y + 0.94, caption, ha="center", va="top", parse_math=False, **emphasis)
    ax.set(xlim=(0, _GRID_COLUMNS), ylim=(math.ceil(len(shown) / _GRID_COLUMNS) * row_height, 0))
    ax.set_axis_off()
    return ax


def _smoothed(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Loess with R's defaults: local quadratics over three quarters of the points."""
    if len(x) < 7:
        return x, y
    places, fitted = np.linspace(x[0], x[-1], 60), []
    for place in places:
        distance = np.abs(x - place)
        weights = np.clip(1 - (distance / np.sort(distance)[int(0.75 * len(x)) - 1]) ** 3, 0, None) ** 3
        fitted.append(np.polyfit(x - place, y, 2, w=np.sqrt(weights))[-1])
    return places, np.clip(fitted, y.min(), y.max())
