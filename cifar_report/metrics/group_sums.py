"""Sums within groups of related items, from which every variance that allows for groups is made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.metrics.aliases import Booleans, Codes, Floats, Labels


@dataclass(frozen=True)
class Groups:
    """Item i belongs to the group `codes[i]`. The codes count up from 0, and none is unused."""

    codes: Codes
    count: int

    @classmethod
    def of(cls, groups: Labels | None, items: int, argument: str = "groups") -> "Groups":
        """Code a `groups=` argument. An item with no group is a group of its own."""
        if groups is None:
            return cls(np.arange(items), items)
        if np.ndim(groups) != 1 or np.size(groups) != items:  # type: ignore[arg-type]
            raise InputError(f"{argument} must have one value for each of the {items:,} items, in one flat list.")
        codes, names = pd.factorize(pd.Series(groups))
        missing = np.flatnonzero(codes < 0)
        codes[missing] = len(names) + np.arange(len(missing))
        return cls(codes, len(names) + len(missing))

    @property
    def are_single_items(self) -> bool:
        return self.count == len(self.codes)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.codes, minlength=self.count).astype(np.float64)

    @cached_property
    def effective(self) -> float:
        return effective_count(self.sizes)

    def among(self, chosen: Booleans) -> "Groups":
        """The groups of the chosen items."""
        return self if chosen.all() else Groups.of(self.codes[chosen], int(chosen.sum()))

    def sums(self, values: NDArray[Any]) -> Floats:
        """The total of the items' values in each group."""
        if self.are_single_items:  # their codes are 0, 1, 2 and so on
            return values.astype(np.float64, copy=False)
        return np.bincount(self.codes, values, self.count).astype(np.float64, copy=False)

    def variance_of_mean(self, values: NDArray[Any]) -> float:
        """The variance of the items' mean, with whole groups as the units that were sampled."""
        deviations = self.sums(values - values.mean())
        return sum_of_squares(deviations) / len(values) ** 2


def sum_of_squares(values: Floats) -> float:
    return float(np.einsum("i,i", values, values))


def effective_count(sizes: Floats) -> float:
    """How many equal groups weigh as these do (Kish, 1965). Copying every item leaves it unchanged."""
    return float(sizes.sum() ** 2 / sum_of_squares(sizes)) if sizes.any() else 0.0
