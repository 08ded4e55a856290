"""Predictions and items as the plain arrays of predictions.npz, which hold them exactly."""

from collections.abc import Mapping
from dataclasses import fields
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cifar_report.predictions.record import Predictions
from cifar_report.runs.run import Images
from cifar_report.tables.items import SPLITS, TEXT

Arrays = Mapping[str, NDArray[Any]]


def arrays_of(record: Images | Predictions) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if value is not None}


def pack_predictions(name: str, predictions: Predictions | None) -> dict[str, Any]:
    if predictions is None:
        return {}
    arrays = arrays_of(predictions) | {"ids": pack_json(predictions.ids.tolist())}
    return {f"{name}_{key}": array for key, array in arrays.items()}


def unpack_predictions(name: str, arrays: Arrays, class_count: int) -> Predictions:
    ids = np.array(unpack_json(arrays[f"{name}_ids"], list[str]), dtype=object)
    actual, predicted = arrays[f"{name}_actual"], arrays[f"{name}_predicted"]
    probabilities = arrays.get(f"{name}_probabilities")
    labels_fit = all(
        labels.shape == ids.shape and labels.dtype.kind in "iu" and 0 <= labels.min() <= labels.max() < class_count
        for labels in (actual, predicted)
    )
    if not labels_fit or (probabilities is not None and probabilities.shape != (len(ids), class_count)):
        raise ValueError("it does not match run.json")
    return Predictions(ids, actual, predicted, probabilities)


def pack_resamples(resamples: dict[str, Predictions]) -> dict[str, Any]:
    if not resamples:
        return {}
    sizes = {name: len(fold.ids) for name, fold in resamples.items()}
    stacked = Predictions.stacked(list(resamples.values()))
    return {"resample_sizes": pack_json(sizes), **pack_predictions("resample", stacked)}


def unpack_resamples(arrays: Arrays, class_count: int) -> dict[str, Predictions]:
    if "resample_sizes" not in arrays:
        return {}
    sizes = unpack_json(arrays["resample_sizes"], dict[str, int])
    stacked = unpack_predictions("resample", arrays, class_count)
    bounds = pairwise(np.cumsum([0, *sizes.values()]))
    return {name: stacked.take(slice(start, end)) for name, (start, end) in zip(sizes, bounds, strict=True)}


def pack_items(items: pd.DataFrame) -> dict[str, Any]:
    texts = {name: pa.array(items[name]).to_pylist() for name in items.columns.drop(["label", "split"])}
    codes = {f"item_{name}": items[name].cat.codes.to_numpy() for name in ("label", "split")}
    return {"item_texts": pack_json(texts), **codes}


def unpack_items(arrays: Arrays, classes: list[str]) -> pd.DataFrame:
    stored = unpack_json(arrays["item_texts"], dict[str, list[str | None]])
    texts = {name: pd.array(pa.array(values, pa.large_string()), TEXT) for name, values in stored.items()}
    labels = pd.Categorical.from_codes(arrays["item_label"], pd.Index(classes))
    splits = pd.Categorical.from_codes(arrays["item_split"], pd.Index(SPLITS))
    return pd.DataFrame({"id": texts.pop("id"), "label": labels, "split": splits, **texts})


def pack_json(content: object) -> NDArray[np.uint8]:
    """Text goes in as JSON, since NumPy would pad every string to the length of the longest."""
    return np.frombuffer(msgspec.json.encode(content), np.uint8)


def unpack_json(array: NDArray[Any], expected: Any) -> Any:
    return msgspec.json.decode(array.tobytes(), type=expected)
