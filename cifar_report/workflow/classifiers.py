"""What `predict` runs: a run's model, an ensemble's members, or InceptionV3. Each loads only when needed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cifar_report.analysis.voting import Method
from cifar_report.datasets.images import Pixels
from cifar_report.datasets.preprocessing import Preprocessing
from cifar_report.errors import InputError
from cifar_report.networks.pretrained import hub
from cifar_report.recipe.builtin import get_recipe
from cifar_report.recipe.schema import Pretrained
from cifar_report.runs.run import MODEL_FILE, Run
from cifar_report.runs.schema import Member, NetworkInput
from cifar_report.runs.store import check_model_file, load_info
from cifar_report.training.familiarity import Familiarity, picture_statistics
from cifar_report.training.ridge import Floats
from cifar_report.training.solved_model import has_solved_head, solved_scorer
from cifar_report.workflow.options import FileName


class Model(NamedTuple):
    load: Callable[[], Any]
    classes: list[str]
    size: int
    preprocessing: Preprocessing
    threshold: float | None = None
    familiarity: Familiarity | None = None


class Classifier(NamedTuple):
    title: str
    classes: list[str]
    models: list[Model]
    method: Method = "mean"
    positive: int = 0
    threshold: float | None = None
    seen: NetworkInput | None = None  # if all its models see the same


def classifier_of(run: FileName | Run) -> Classifier:
    folder = run.path if isinstance(run, Run) else Path(run)
    info = load_info(folder)
    threshold = info.threshold.value if info.threshold else None
    own_model = MODEL_FILE if info.training else None
    itself = Member(info.title, info.command, 0, info.classes, own_model, info.data.image_size, info.data.preprocessing)
    models = []
    for member in info.ensemble.members if info.ensemble else [itself]:
        if member.model is None or member.image_size is None or member.preprocessing is None:
            raise InputError(f"{folder} holds evaluated predictions, with no model. Name a run that was trained.")
        check_model_file(folder / member.model)
        load = _loader(folder / member.model)
        familiarity = Familiarity.of(folder / member.model)
        size = member.image_size[0]
        models.append(Model(load, member.classes, size, member.preprocessing, member.threshold, familiarity))
    method = info.ensemble.method if info.ensemble else "mean"
    return Classifier(
        info.title, info.classes, models, method, info.positive_column, threshold, info.settings.network_input
    )


def scorer_of(model: Model) -> Callable[[Pixels], tuple[Floats, Floats]]:
    """Loads the model. The function gives images' probabilities, and what its `familiarity` judges them by."""
    from cifar_report.training.saved_model import batched

    loaded = model.load()
    if loaded.input_shape[1:] != (model.size, model.size, 3) or loaded.output_shape[1:] != (len(model.classes),):
        raise InputError("The model file does not belong to this run. Restore it, or train again.")
    if has_solved_head(loaded):
        return solved_scorer(loaded)
    probabilities = batched(loaded)
    grayscale = any(layer.name == "grayscale" for layer in loaded.layers)
    return lambda images: (probabilities(images), picture_statistics(images, grayscale=grayscale))


def _loader(path: Path) -> Callable[[], Any]:
    def load() -> Any:
        from cifar_report.training.saved_model import load_model

        return load_model(path)

    return load


def imagenet(weights: FileName | None) -> Classifier:
    network = get_recipe("inception").network
    assert isinstance(network, Pretrained)
    file = hub.weights_file("inception", weights)
    classes = hub.imagenet_classes()

    def load() -> Any:
        from cifar_report.networks.pretrained.backbones import imagenet_classifier

        return imagenet_classifier(network, file)

    return Classifier(
        "InceptionV3 on ImageNet's classes", classes, [Model(load, classes, network.side, Preprocessing(fit="crop"))]
    )
