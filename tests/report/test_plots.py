import numpy as np
import pytest
from matplotlib.figure import Figure

import cifar_report
from cifar_report.metrics import confusion_matrix
from cifar_report.report.figures.plots import _smoothed
from tests.made_up import SHAPES, shapes


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_the_heatmap_has_actual_classes_in_rows_and_no_mathematics(ax):
    broken_formula = r"$\nonsense{$"
    assert cifar_report.plot_confusion(confusion_matrix([broken_formula] * 2 + ["b"], ["b"] * 3), ax) is ax
    assert ax.get_ylabel() == "Actual class" and [text.get_text() for text in ax.texts] == ["0", "2", "0", "1"]
    ax.figure.savefig("heatmap.png")


def test_the_grid_marks_mistakes_by_more_than_colour(ax):
    images, labels = shapes(30)
    cifar_report.plot_predictions(images, labels, np.eye(3)[np.zeros(30, int)], SHAPES, ax)
    assert len(ax.images) == 21 and [text.get_text() for text in ax.texts[:2]] == ["disc\n✓ disc", "ring\n✗ disc"]


def test_history_marks_the_best_and_the_stopping_epoch(ax):
    cifar_report.plot_history({"loss": [3, 2, 1], "val_loss": [3, 2, 4]}, ax, best_epoch=2)
    marks = {line.get_label(): line.get_xdata()[0] for line in ax.lines}
    assert (marks["Best"], marks["Stopped"]) == (2, 3)


def test_smoothing_keeps_a_parabola():
    places, fitted = _smoothed(np.arange(1, 13), np.arange(1, 13) ** 2.0)
    np.testing.assert_allclose(fitted, places**2)
