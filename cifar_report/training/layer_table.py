"""A network's layers, as the report lists them."""

import re
from collections import Counter
from typing import Any

from cifar_report.networks.backend import keras
from cifar_report.runs.schema import Layer


def layer_table(network: Any) -> list[Layer]:
    def shape(layer: Any) -> str:
        # A layer of a subclassed model was never called on symbolic inputs, and so has no output.
        return " × ".join(map(str, getattr(getattr(layer, "output", None), "shape", ())[1:]))

    def listed(model: Any) -> list[Any]:
        """A frozen network counts as one layer."""
        nested = (listed(one) if isinstance(one, keras.Model) and one.trainable else [one] for one in model.layers)
        return [layer for group in nested for layer in group if not isinstance(layer, keras.layers.InputLayer)]

    # Keras numbers unnamed layers across the whole process. Here they are numbered within the network.
    table, seen = [], Counter[str]()
    for layer in listed(network):
        stem = re.sub(r"_\d+$", "", layer.name)
        seen[stem] += 1
        unnamed = stem.replace("_", "") == type(layer).__name__.lower()
        table.append(
            Layer(
                f"{stem}_{seen[stem]}" if unnamed else layer.name,
                type(layer).__name__,
                shape(layer),
                layer.count_params(),
            )
        )
    return table
