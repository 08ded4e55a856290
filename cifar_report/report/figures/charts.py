"""The report's figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cifar_report import metrics
from cifar_report.analysis.scoring import estimate
from cifar_report.analysis.selection import GRID, sample_rows
from cifar_report.analysis.weakness import weakest_first
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.report.figures import plots
from cifar_report.report.figures.curves import confidence_charts
from cifar_report.report.figures.style import (
    BLUE,
    FAINT,
    INK,
    MAX_CHART_ROWS,
    ORANGE,
    SERIES,
    YELLOW,
    class_rows,
    draw_line,
    legend_above,
    new_axes,
    percent_ticks,
    room_for,
    short,
)
from cifar_report.report.figures.subgroups import interval_rows, subgroup_charts
from cifar_report.runs.run import Run


def run_charts(run: Run, matrix: metrics.ConfusionMatrix) -> Iterator[tuple[str, Axes, str]]:
    # Of two classes, the positive one comes first.
    weakest = [0, 1] if len(run.classes) == 2 else weakest_first(run, matrix)[:MAX_CHART_ROWS]
    margin = 0.4 + room_for([short(name) for name in run.classes]) if len(run.classes) <= 40 else 0.8
    side = 4.2 + 0.08 * len(run.classes) if len(run.classes) <= 40 else 4.2
    heatmap = new_axes(side + margin * 0.8, width=side + margin + 0.2, left=margin, bottom=margin * 0.8 + 0.1, top=0.1)
    yield "confusion", plots.plot_confusion(matrix, heatmap), "Heatmap of actual against predicted classes"
    yield (
        "sensitivity-specificity",
        _rates(run, weakest),
        "Sensitivity and specificity of each class, with intervals",
    )
    yield "class-shares", _shares(run), "Each class's share of each split"
    if run.test.probabilities is not None:
        yield from confidence_charts(run, run.test.probabilities, weakest)
    yield from subgroup_charts(run)
    if run.history is not None and (training := run.info.training):
        best = training.best_epoch if run.info.settings.patience is not None and not run.resamples else None
        for metric in ("loss", "accuracy"):
            axes = plots.draw_history(run.history, new_axes(), metric, best)
            yield metric, axes, f"{metric.capitalize()} in each epoch"
    if run.info.ensemble:
        yield (
            "members",
            _members(run.info.ensemble.accuracy_by_size),
            "Accuracy against the number of members",
        )
    yield from _image_grids(run)


def _rates(run: Run, labels: list[int]) -> Axes:
    names = [run.classes[label] for label in labels]
    statistics = {key: [estimate(run.metrics, key, name) for name in names] for key in ("sensitivity", "specificity")}
    return interval_rows(names, statistics)


def _shares(run: Run) -> Axes:
    counts = pd.DataFrame(run.info.data.counts, index=run.classes)
    shares = counts / counts.sum()
    if len(shares) > MAX_CHART_ROWS:
        axes, order = new_axes(), np.argsort(-counts.sum(axis=1).to_numpy(), kind="stable")
        for split, colour, dashes in zip(shares, SERIES, ("-", "--", ":"), strict=False):
            draw_line(
                axes,
                np.arange(1, len(order) + 1),
                shares[split].to_numpy()[order],
                color=colour,
                linestyle=dashes,
                label=split,
            )
        axes.set(xlabel="Classes, from the largest to the smallest", ylim=(0, shares.max(axis=None) * 1.1))
        axes.yaxis.set_major_formatter(percent_ticks())
    else:
        axes = class_rows(run.classes)
        axes.barh(
            range(len(shares)), shares.iloc[:, 0], 0.62, color=BLUE, alpha=0.8, linewidth=0, label=shares.columns[0]
        )
        for split, colour, marker, size in zip(shares.columns[1:], (YELLOW, INK), "o|", (45, 150), strict=False):
            axes.scatter(shares[split], range(len(shares)), size, colour, marker=marker, label=split, zorder=3)
        axes.set_xlim(0, shares.max(axis=None) * 1.06)
        axes.grid(False, axis="y")
    legend_above(axes)
    return axes


def _members(curve: list[list[float]]) -> Axes:
    axes, sizes = new_axes(left=0.85), np.arange(1, len(curve) + 1)
    seaborn.scatterplot(
        x=np.repeat(sizes, list(map(len, curve))),
        y=np.concatenate(curve),
        ax=axes,
        color=FAINT,
        linewidth=0,
        s=18,
    )
    draw_line(
        axes, sizes, [np.mean(accuracies) for accuracies in curve], color=BLUE, marker="o", linewidth=2, label="Mean"
    )
    axes.axhline(max(curve[0]), color=ORANGE, linestyle="--", label="The best member alone")
    legend_above(axes)
    axes.set(xlabel="Members", ylabel="Test accuracy")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(percent_ticks())
    return axes


def _image_grids(run: Run) -> Iterator[tuple[str, Axes, str]]:
    if (images := run.images) is None:
        return

    def sheet(height: float) -> Axes:
        return new_axes(height, width=9.5, left=0.2, bottom=0.05, top=0.15)

    gray = run.info.training is not None and run.info.training.grayscale
    if images.train is not None:
        yield (
            "samples",
            plots.plot_samples(images.train, images.train_labels, run.classes, sheet(4.7)),
            "Training images",
        )
        if gray:
            axes = plots.plot_samples(to_grayscale(images.train), images.train_labels, run.classes, sheet(4.7))
            yield "samples-gray", axes, "Training images in gray"
    if images.features is not None:
        axes = new_axes(2.9, left=0.2, bottom=0.1, top=0.1)
        rows = 32 if len(images.features) % 2048 == 0 else 16
        axes.imshow(images.features.reshape(rows, -1), "cividis", interpolation="none")
        axes.set_axis_off()
        yield "features", axes, "The features of one training image"
    stored = np.flatnonzero(np.isin(images.test_rows, sample_rows(run.test.actual)))[:GRID]
    if len(stored):
        shown, pictures = images.test_rows[stored], images.test[stored]
        axes = plots.plot_predictions(
            to_grayscale(pictures) if gray else pictures,
            run.test.actual[shown],
            run.test.predicted[shown],
            run.classes,
            sheet(5.3),
        )
        yield "predictions", axes, "Test images with their actual and predicted classes"
