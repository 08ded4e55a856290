"""`cifar-report recipes`: what each recipe achieves, and how long it takes."""

from typing import Any

from cifar_report.recipe.builtin import RECIPES
from cifar_report.recipe.measured import MEASURED
from cifar_report.recipe.published import CIFAR10


def recipes() -> list[dict[str, Any]]:
    """For each recipe: its test accuracy on CIFAR-10, published and measured, and its seconds on two cores."""
    return [
        {
            "name": name,
            "description": recipe.description,
            "published": CIFAR10[name].accuracy if name in CIFAR10 else None,
            **MEASURED[name]._asdict(),
        }
        for name, recipe in RECIPES.items()
    ]
