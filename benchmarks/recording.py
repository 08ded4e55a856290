"""Writes the figures that `cifar-report recipes` shows."""

import json
from pathlib import Path

from cifar_report.recipe.catalogue import MEASURED_FILE

FILE = Path(__file__).parents[1] / "cifar_report" / "recipe" / MEASURED_FILE


def record_accuracy(recipe: str, accuracy: float, *, gray: bool) -> None:
    _update(recipe, {"gray" if gray else "colour": round(accuracy, 4)})


def record_seconds(recipe: str, seconds: float, *, estimated: bool) -> None:
    """`estimated` is for any time but that of the whole command on two cores."""
    _update(recipe, {"seconds": round(seconds, 1 if seconds < 10 else None), "seconds_estimated": estimated})


def _update(recipe: str, figures: dict[str, float | bool]) -> None:
    measured = json.loads(FILE.read_bytes())
    measured[recipe] = measured.get(recipe, {}) | figures
    FILE.write_text(json.dumps(measured, indent=1, sort_keys=True) + "\n", "utf-8")
