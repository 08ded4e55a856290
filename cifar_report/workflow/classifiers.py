"""What `predict` runs: a run's model, an ensemble's members, or InceptionV3. Each loads only when needed."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cifar_report.analysis.voting import Method
from cifar_report.errors import InputError
from cifar_report.networks.pretrained import hub
from cifar_report.recipe.builtin import get_recipe
from cifar_report.runs import Run
from cifar_report.runs.store import load_info

PathLike = str | os.PathLike[str]


class Model(NamedTuple):
    load: Callable[[], Any]
    classes: list[str]
    size: int


class Classifier(NamedTuple):
    title: str
    classes: list[str]
    models: list[Model]
    method: Method = "mean"


def classifier_of(run: PathLike | Run) -> Classifier:
    folder = run.path if isinstance(run, Run) else Path(run)
    info = load_info(folder)
    members = [(m.model, m.classes, m.image_size) for m in info.ensemble.members] if info.ensemble else []
    members = members or [("model.keras" if info.training else None, info.classes, info.data.image_size)]
    models = []
    for file, classes, size in members:
        if file is None or size is None:
            raise InputError(f"{folder} holds evaluated predictions, with no model. Name a run that was trained.")
        if not (folder / file).is_file():
            raise InputError(f"{folder / file} is missing. Restore it, or train again.")
        models.append(Model(_loader(folder / file), classes, size[0]))
    return Classifier(info.title, info.classes, models, info.ensemble.method if info.ensemble else "mean")


def _loader(path: Path) -> Callable[[], Any]:
    def load() -> Any:
        from cifar_report.training.saved_model import load_model

        return load_model(path)

    return load


def imagenet(weights: PathLike | None) -> Classifier:
    network = get_recipe("inception").network
    file, classes = (
        hub.weights_file("inception", None if weights is None else Path(weights)),
        hub.imagenet_classes(),
    )

    def load() -> Any:
        from cifar_report.networks.pretrained.backbones import imagenet_classifier

        return imagenet_classifier(network, file)

    return Classifier("InceptionV3 on ImageNet's classes", classes, [Model(load, classes, network.side)])
