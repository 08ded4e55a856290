"""Chooses, solves and calibrates a head. It is given training items only, and judges each choice by group."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.splits import Rows
from cifar_report.networks.pretrained.dinov2 import POOLED
from cifar_report.networks.pretrained.dinov2_weights import Affine
from cifar_report.training.calibration import Calibration
from cifar_report.training.head import Head, Waves
from cifar_report.training.ridge import MAX_EXACT_ITEMS, Floats, chunks, fit_ridge, solve_kernel
from cifar_report.training.ridge_calibration import Calibrator

# Early blocks see texture, and late ones see objects.
_VIEWS = {
    "pooled tokens from five depths": POOLED,
    "the late blocks' tokens": ((10, "class"), (12, "class"), (12, "mean")),
    "the last class token": ((12, "class"),),
}
_LINEAR_PENALTIES = (0.1, 0.5)
_KERNEL_PENALTY = 0.05
_KERNEL_SHARES = (0.0, 0.5, 1.0)
_ITEMS_TO_CHOOSE_ON = 2_000
_AXES = 256
_FREQUENCIES, _FREQUENCIES_FOR_MANY_ITEMS = 8_192, 2_048
_MAX_WAVE_WEIGHTS = 4_000_000


@dataclass
class FittedHead:
    head: Head
    calibration: Calibration
    held_out: Floats  # each training item's probabilities, from weights that saw none of its group
    description: str

    def probabilities(self, features: NDArray[Any], rows: Rows) -> Floats:
        parts = [self.calibration.probabilities(self.head.logits(features[chunk])) for chunk in chunks(rows)]
        return np.concatenate([self.held_out[:0], *parts])


class _Choice(NamedTuple):
    linear_view: str
    linear_penalty: float
    kernel_view: str


def fit_head(
    features: NDArray[Any], rows: Rows, labels: NDArray[Any], groups: NDArray[Any], boosts: Floats, seed: int
) -> FittedHead:
    """`labels` and `groups` are those of `rows`. `boosts` has an offset for each class."""
    random = np.random.default_rng(seed)
    targets = np.eye(len(boosts), dtype=np.float32)[labels]
    some = np.sort(random.permutation(len(rows))[:_ITEMS_TO_CHOOSE_ON])
    mean, spread = _mean_and_spread(features[rows[some]].astype(np.float32))

    def standard(positions: Rows) -> Floats:
        return (features[rows[positions]] - mean) / spread

    sample = standard(some)
    choice = _choose(sample, targets[some], groups[some], Calibrator(labels[some], groups[some], boosts))
    view = _view_weights(choice.linear_view, len(mean))
    used = np.flatnonzero(view)
    linear = fit_ridge(
        lambda part: standard(part).take(used, axis=1) * view[used], targets, groups, choice.linear_penalty
    )
    waves = _draw_waves(sample, _view_weights(choice.kernel_view, len(mean)), targets.shape, random)
    kernel = fit_ridge(lambda part: waves(standard(part)), targets, groups, _KERNEL_PENALTY)

    def blend(share: float, of_linear: Floats, of_kernel: Floats) -> Floats:
        return np.float32(1 - share) * of_linear + np.float32(share) * of_kernel

    judge = Calibrator(labels, groups, boosts)
    share = min(_KERNEL_SHARES, key=lambda share: judge.loss(blend(share, linear.held_out, kernel.held_out)))
    weights = np.zeros((len(mean), targets.shape[1]), np.float32)
    weights[used] = (1 - share) * view[used, None] * linear.weights
    head = Head(mean, spread, Affine(weights, blend(share, linear.bias, kernel.bias)))
    if share:
        head.waves, head.wave_weights = waves, share * kernel.weights
    scores = blend(share, linear.held_out, kernel.held_out)
    calibration = judge.calibration(scores)
    return FittedHead(head, calibration, calibration.probabilities(scores), _describe(choice, share))


def _mean_and_spread(features: Floats) -> tuple[Floats, Floats]:
    """A feature that barely varies is mostly rounding error. So each variance gets a part of its token's mean one."""
    variances = features.var(axis=0).reshape(len(POOLED), -1)
    variances += 0.05 * variances.mean(axis=1, keepdims=True) + 1e-6
    return features.mean(axis=0), np.sqrt(variances).ravel()


def _view_weights(view: str, width: int) -> Floats:
    """They give standardised features a length of about 1."""
    is_used = np.repeat([token in _VIEWS[view] for token in POOLED], width // len(POOLED))
    return (is_used / np.sqrt(is_used.sum())).astype(np.float32)


def _choose(standard: Floats, targets: Floats, groups: NDArray[Any], judge: Calibrator) -> _Choice:
    def loss(kernel: Floats, penalty: float) -> float:
        return judge.loss(solve_kernel(kernel, targets, groups, penalty)[1])

    linear_losses, kernel_losses = {}, {}
    for view in _VIEWS:
        weights = _view_weights(view, standard.shape[1])
        x = standard.compress(weights > 0, axis=1) * weights.max()
        products = x @ x.T
        for penalty in _LINEAR_PENALTIES:
            linear_losses[view, penalty] = loss(products, penalty)
        half_lengths = products.diagonal() / 2
        kernel_losses[view] = loss(np.exp(products - half_lengths - half_lengths[:, None]), _KERNEL_PENALTY)
    linear_view, penalty = min(linear_losses, key=linear_losses.__getitem__)
    return _Choice(linear_view, penalty, min(kernel_losses, key=kernel_losses.__getitem__))


def _draw_waves(standard: Floats, view: Floats, shape: tuple[int, ...], random: np.random.Generator) -> Waves:
    from sklearn.utils.extmath import randomized_svd

    items, classes = shape
    x = standard.compress(view > 0, axis=1)
    directions = randomized_svd(x, min(_AXES, *x.shape), n_iter=2, random_state=0)[2]
    axes = np.zeros((len(view), len(directions)), np.float32)
    axes[view > 0] = directions.T
    count = _FREQUENCIES if items <= MAX_EXACT_ITEMS else _FREQUENCIES_FOR_MANY_ITEMS
    count = min(count, _MAX_WAVE_WEIGHTS // (_AXES + 2 * classes))
    return Waves(view, axes, random.standard_normal((len(directions), count), np.float32))


def _describe(choice: _Choice, kernel_share: float) -> str:
    linear, kernel = f"a linear head on {choice.linear_view}", f"a Gaussian kernel on {choice.kernel_view}"
    return {0.0: linear, 1.0: kernel}.get(kernel_share, f"the mean of {linear} and {kernel}")
