"""Checks the fields of a recipe's parts when they are made, so that a slip never trains something else."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from cifar_report.errors import InputError


class Fields:
    """Each check also stores the value in its plain form: a float for 5, a tuple for a list, "adam" for "Adam"."""

    def __init__(self, record: object) -> None:
        self._record = record

    def whole(self, name: str, low: int, *, optional: bool = False) -> None:
        value = getattr(self._record, name)
        if value is not None or not optional:
            self._store(name, self._whole(name, value, low))

    def number(self, name: str, low: float, high: float = math.inf, *, optional: bool = False) -> None:
        value = getattr(self._record, name)
        if value is not None or not optional:
            self._store(name, self._number(name, value, low, high))

    def wholes(self, name: str, low: int) -> None:
        self._store(name, tuple(self._whole(name, value, low) for value in self._listed(name)))

    def numbers(self, name: str, low: float, high: float = math.inf) -> None:
        self._store(name, tuple(self._number(name, value, low, high) for value in self._listed(name)))

    def switches(self, *names: str) -> None:
        for name in names:
            self.require(name, getattr(self._record, name) in (True, False), "True or False")
            self._store(name, bool(getattr(self._record, name)))

    def choice(self, name: str, choices: Sequence[str], advice: str = "") -> None:
        chosen = str(getattr(self._record, name)).lower()
        self.require(name, chosen in choices, f"one of {', '.join(map(repr, choices))}", advice)
        self._store(name, chosen)

    def require(self, name: str, holds: bool, expected: str, advice: str = "") -> None:
        if not holds:
            kind, value = type(self._record).__name__, getattr(self._record, name)
            raise InputError(f"{kind}'s {name}= must be {expected}; got {value!r}. {advice}".strip())

    def _whole(self, name: str, value: object, low: int) -> int:
        whole = int(value) if isinstance(value, Integral) else low - 1
        self.require(name, whole >= low, f"in whole numbers from {low} up")
        return whole

    def _number(self, name: str, value: object, low: float, high: float) -> float:
        number = float(value) if isinstance(value, Real) else math.nan
        expected = f"from {low:g} up" if high == math.inf else f"from {low:g} to {high:g}"
        self.require(name, math.isfinite(number) and low <= number <= high, f"in numbers {expected}")
        return number

    def _listed(self, name: str) -> Sequence[object]:
        values = getattr(self._record, name)
        self.require(name, isinstance(values, tuple | list), "a tuple")
        return values

    def _store(self, name: str, value: object) -> None:
        object.__setattr__(self._record, name, value)  # the records are frozen
