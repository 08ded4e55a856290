"""Reads the folders of earlier formats as the present one. The files themselves are left as they are."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from cifar_report import metrics
from cifar_report.datasets.preprocessing import Preprocessing
from cifar_report.predictions.record import Predictions
from cifar_report.runs.run import Run
from cifar_report.tables.items import item_table

_FORMAT_1_PREPROCESSING = asdict(Preprocessing(fit="crop", levels=None, background=255))


def info_from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """run.json. Its settings were the fields of `Recipe`, and every image was cropped."""
    settings, data = stored["settings"], stored["data"]
    if stored["kind"] == "trained":
        settings["fit"] = "crop"
        settings["image_scales"] = settings.pop("scales")
        settings["network"] = _network(settings["network"])
        if optimizer := settings["optimizer"]:
            optimizer["decay_epochs"] = optimizer.pop("tenth_after")
        data["preprocessing"] = _FORMAT_1_PREPROCESSING
    if (duplicates := data.pop("duplicates", None)) is not None:
        data["leaks"] = {"identical": duplicates}
    for member in (stored.get("ensemble") or {}).get("members", []):
        member["preprocessing"] = _FORMAT_1_PREPROCESSING if member["model"] else None
    return stored


def _network(stored: dict[str, Any] | str) -> dict[str, Any]:
    if isinstance(stored, str):
        return {"kind": stored}
    ((kind, description),) = stored.items()
    return {"kind": kind, **description}


def items_from_format_1(test: Predictions, validation: Predictions | None, classes: list[str]) -> pd.DataFrame:
    """Format 1 knew only the items that it scored. This also gives the validation items their present ids."""
    if validation is not None and _numbered_apart(test, validation):
        validation.ids = "train/" + validation.ids
    known = Predictions.stacked([test] if validation is None else [test, validation])
    splits = np.where(np.arange(len(known.ids)) < len(test.ids), "test", "validation")
    items = item_table(np.zeros(len(splits), str), pd.Categorical.from_codes(known.actual, classes), splits=splits)
    return items.assign(id=pd.array(known.ids, items["id"].dtype))  # as stored, since other files refer to them


def _numbered_apart(test: Predictions, validation: Predictions) -> bool:
    """Whether training and test images were each numbered from 0."""
    is_whole_split = test.ids.tolist() == [str(number) for number in range(len(test.ids))]
    if is_whole_split and all(map(str.isdigit, validation.ids)):
        return True
    return not set(test.ids).isdisjoint(validation.ids)


def add_limits(run: Run) -> None:
    """metrics.json of format 1 had intervals for only some statistics."""
    test = run.test
    summary = metrics.summarize(test.actual, test.predicted, test.probabilities, run.classes, run.info.positive)
    run.metrics["limits"] = summary["limits"]
