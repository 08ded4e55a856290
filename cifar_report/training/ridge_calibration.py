"""From ridge scores to probabilities, learnt from held-out scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from cifar_report.training.calibration import Calibration
from cifar_report.training.ridge import Floats

_USUAL_SHARPNESS = 8.0
_SHARPNESS_LIMITS = (0.1, 100.0)
_BIAS_SPREAD = 0.5  # of a normal prior, which steadies the bias of a class with few items


class Calibrator:
    """For one set of training items. `boosts` are the offsets that lift the rare classes."""

    def __init__(self, labels: NDArray[Any], groups: NDArray[Any], boosts: Floats) -> None:
        self._boosts = boosts
        # A class with one group is unknown once that is left out. The final model does know it, so it is not judged.
        label_of_pair = np.unique(np.column_stack([labels, groups]), axis=0)[:, 0]
        self._is_judged = np.bincount(label_of_pair, minlength=len(boosts)) > 1
        self._rows = np.flatnonzero(self._is_judged[labels])
        self._labels = labels[self._rows]

    def loss(self, scores: Floats) -> float:
        return self._platt(scores)[2]

    def calibration(self, scores: Floats) -> Calibration:
        """The boosts change some answers. A last temperature, which changes none, makes their confidence true again."""
        sharpness, bias, _ = self._platt(scores)
        offsets = (bias + self._boosts).astype(np.float32)
        last = Calibration(np.zeros_like(offsets))
        if len(self._rows):
            last = last.fitted(sharpness * scores[self._rows] + offsets, self._labels)
        return Calibration(offsets / np.float32(last.temperature), last.temperature / sharpness)

    def _platt(self, scores: Floats) -> tuple[float, NDArray[Any], float]:
        """The sharpness and the classes' biases with the lowest log loss, and that loss.

        Ridge scores fall far short for a rare class, which no temperature alone can mend.
        """
        count, classes = len(self._rows), len(self._boosts)
        if not count:
            return _USUAL_SHARPNESS, np.zeros(classes), 0.0
        judged = scores[self._rows].astype(float)
        noise = 1 / (count + 2)  # as in `Calibration.fitted`
        targets = np.full(judged.shape, noise / classes)
        targets[np.arange(count), self._labels] += 1 - noise

        def loss_and_slope(values: NDArray[Any]) -> tuple[float, NDArray[Any]]:
            sharpness, bias = values[0], values[1:]
            logs = special.log_softmax(sharpness * judged + bias, axis=1)
            errors = np.exp(logs) - targets
            loss = -(targets * logs).sum() + np.square(bias / _BIAS_SPREAD).sum() / 2
            return loss, np.r_[(errors * judged).sum(), errors.sum(axis=0) + bias / _BIAS_SPREAD**2]

        start = np.r_[_USUAL_SHARPNESS, np.zeros(classes)]
        limits = [_SHARPNESS_LIMITS, *((None, None) if is_judged else (0, 0) for is_judged in self._is_judged)]
        best = optimize.minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", bounds=limits, tol=1e-7)
        return float(best.x[0]), best.x[1:], float(best.fun)
