"""The options of `run`, checked before anything slow starts."""

import shlex
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from cifar_report.errors import InputError
from cifar_report.keywords import flag
from cifar_report.privacy import public_path
from cifar_report.recipe.builtin import DEFAULT, get_recipe
from cifar_report.recipe.schema import Recipe

_WHOLE_NUMBERS = {
    "seed": (0, 2**32 - 1),
    "epochs": (1, 10_000),
    "patience": (0, 10_000),
    "batch_size": (2, 65_536),
    "train_size": (2, 10**8),
    "test_size": (2, 10**8),
    "image_size": (8, 512),
}


@dataclass(frozen=True)
class RunOptions:
    """None stands for an option that was not given."""

    grayscale: bool | None = None
    recipe: Any = None
    data: Any = None
    seed: int | None = None
    epochs: int | None = None
    patience: int | None = None
    batch_size: int | None = None
    validation: float | None = None
    train_size: int | None = None
    test_size: int | None = None
    image_size: int | None = None
    flip: bool | None = None
    augment: bool | None = None
    images: bool | None = None
    title: str | None = None
    weights: Path | str | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _WHOLE_NUMBERS.items():
            if (value := getattr(self, name)) is not None:
                if not (isinstance(value, Integral) and low <= int(value) <= high):
                    raise InputError(f"{flag(name)} must be a whole number from {low} to {high:,}; got {value!r}.")
                object.__setattr__(self, name, int(value))  # NumPy's integers do not go into JSON
        if self.validation is not None:
            if not (isinstance(self.validation, Real) and 0 <= self.validation <= 0.9):
                raise InputError(f"--validation must be a share from 0 to 0.9, such as 0.1; got {self.validation!r}.")
            object.__setattr__(self, "validation", float(self.validation))

    @property
    def colour(self) -> str:
        return "gray" if self.grayscale else "colour"

    def given(self) -> dict[str, Any]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}

    def storable(self) -> dict[str, Any]:
        """Models and arrays are left out: to resume, the caller passes them again."""
        stored = {name: value for name, value in self.given().items() if isinstance(value, str | int | float)}
        return stored | {name: str(value.resolve()) for name, value in self.given().items() if isinstance(value, Path)}

    def over(self, stored: dict[str, Any]) -> "RunOptions":
        return replace(self, **{**stored, **self.given()})

    def chosen_recipe(self) -> Recipe:
        if self.recipe is None or isinstance(self.recipe, str):
            return get_recipe(DEFAULT if self.recipe is None else self.recipe)
        if isinstance(self.recipe, Recipe):
            return self.recipe
        if not callable(self.recipe):
            raise InputError(f"recipe must be a name, a Recipe or a Keras model; got {type(self.recipe).__name__}.")
        own = Recipe("own-model", self.recipe, "Your own Keras model.")
        return replace(own, optimizer=None) if getattr(self.recipe, "optimizer", None) else own

    def command(self) -> str:
        """The command that repeats the run; or the call, if it took objects that only Python can pass."""
        data = public_path(self.data) if isinstance(self.data, Path) else self.data
        given = {**self.given(), "data": data, "seed": self.seed or 0}
        given.pop("title", None)
        if self.weights is not None:
            given["weights"] = public_path(Path(self.weights))
        if not isinstance(data, str) or not isinstance(given.get("recipe", ""), str):
            shown = (f"{k}={v!r}" if isinstance(v, str | int | float) else f"{k}=..." for k, v in given.items())
            return f"cifar_report.run({', '.join(shown)})"
        words = ["cifar-report", "run"]
        for name, value in given.items():
            if not isinstance(value, bool):
                words += [flag(name), str(value)]
            elif value and name in ("grayscale", "flip"):
                words.append(flag(name))
            elif not value and name != "grayscale":
                words.append(flag(f"no_{name}"))
        return shlex.join(words)
