"""The types of the arguments that many statistics share."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Label: TypeAlias = Hashable  # the name of one class: text, an integer or a boolean
Labels: TypeAlias = ArrayLike | Sequence[Label]  # a label for each item; a Series or Categorical is ArrayLike
Classes: TypeAlias = Iterable[Label]  # each class once, in order

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.integer]
Booleans: TypeAlias = NDArray[np.bool_]
