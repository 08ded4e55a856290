"""The last step from a network's logits to probabilities."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special


@dataclass(frozen=True)
class Calibration:
    offsets: NDArray[np.float32]  # one for each class
    temperature: float = 1.0

    @classmethod
    def for_counts(cls, counts: list[int], boost: float) -> "Calibration":
        """A network all but ignores its rare classes. Logit adjustment (Menon and others, 2021) lifts them."""
        return cls(np.array([boost * np.log(max(counts) / count) if count else 0 for count in counts], np.float32))

    def logits(self, raw: NDArray[np.float32]) -> NDArray[np.float32]:
        return raw * np.float32(1 / self.temperature) + self.offsets

    def probabilities(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        return special.softmax(self.logits(logits), axis=1)

    def fitted(self, logits: NDArray[np.float32], labels: NDArray[Any]) -> "Calibration":
        """With the temperature that gives these items the lowest log loss.

        As in Platt's method, one item in n + 2 is taken to be wrong. A small validation set with no
        mistake would otherwise drive every confidence to 100%.
        """
        noise = 1 / (len(labels) + 2)
        target = ((1 - noise) * logits[np.arange(len(labels)), labels] + noise * logits.mean(axis=1)).mean(dtype=float)

        def loss(log_sharpness: float) -> float:
            sharpness = float(np.exp(log_sharpness))
            return special.logsumexp(logits * sharpness + self.offsets, axis=1).mean(dtype=float) - sharpness * target

        best = optimize.minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 1e-3})
        return replace(self, temperature=float(np.exp(-best.x)))
