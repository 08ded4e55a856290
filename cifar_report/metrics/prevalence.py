"""Reads the `prevalence=` argument: how common each class is where the model will be used."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cifar_report.errors import InputError
from cifar_report.labels.classes import position_of
from cifar_report.metrics.aliases import Floats
from cifar_report.text import quote

Prevalence: TypeAlias = float | Mapping[str, float] | Mapping[int, float] | pd.Series | None


def prevalence_by_class(prevalence: Prevalence, labels: list[Any], positive: Any) -> Floats | None:
    if prevalence is None:
        return None
    named: dict[Any, Any] | None = dict(prevalence.items()) if isinstance(prevalence, Mapping | pd.Series) else None
    if len(labels) == 2:
        if named is None and isinstance(prevalence, Real):
            named = {positive: prevalence}
        if named is None or len(named) != 1:
            raise InputError("With two classes, prevalence is one number: the share of the positive class.")
    elif named is None:
        raise InputError(f"With {len(labels)} classes, prevalence must map each class name to its share.")
    shares = np.full(len(labels), np.nan)
    for label, share in named.items():
        if not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise InputError(f"The prevalence of {label!r} must lie between 0 and 1; got {share!r}.")
        shares[position_of(label, labels, "prevalence")] = share
    if len(labels) == 2:
        return np.where(np.isnan(shares), 1 - np.nansum(shares), shares)
    if missing := [label for label in labels if label not in named]:
        raise InputError(f"prevalence lacks {quote(missing)}. Give a share for every class.")
    return shares
