"""Train an image classifier, or evaluate any model's predictions, and read one offline report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from cifar_report.data.sources import load_data as load_data
    from cifar_report.data.transforms import one_hot as one_hot
    from cifar_report.data.transforms import to_grayscale as to_grayscale
    from cifar_report.errors import InputError as InputError
    from cifar_report.errors import RequirementError as RequirementError
    from cifar_report.errors import RunError as RunError
    from cifar_report.report.plots import plot_confusion as plot_confusion
    from cifar_report.report.plots import plot_history as plot_history
    from cifar_report.report.plots import plot_predictions as plot_predictions
    from cifar_report.report.plots import plot_samples as plot_samples
    from cifar_report.runs import Run as Run
    from cifar_report.runs import load_run as load_run
    from cifar_report.runs.comparison import Comparison as Comparison
    from cifar_report.training.augmentation import augment as augment
    from cifar_report.training.networks import build_model as build_model
    from cifar_report.training.recipe import Augmentation as Augmentation
    from cifar_report.training.recipe import Optimizer as Optimizer
    from cifar_report.training.recipe import Recipe as Recipe
    from cifar_report.training.recipe import Stack as Stack
    from cifar_report.training.recipes import get_recipe as get_recipe
    from cifar_report.workflow.catalogue import recipes as recipes
    from cifar_report.workflow.comparing import compare as compare
    from cifar_report.workflow.ensembling import ensemble as ensemble
    from cifar_report.workflow.evaluation import evaluate as evaluate
    from cifar_report.workflow.prediction import predict as predict
    from cifar_report.workflow.publish import write_report as write_report
    from cifar_report.workflow.sweeping import sweep as sweep
    from cifar_report.workflow.train import run as run

# Each name is imported on first use, so that `--help` and the metrics never wait for TensorFlow.
_HOMES = {
    "InputError": "errors",
    "RequirementError": "errors",
    "RunError": "errors",
    "Run": "runs",
    "load_run": "runs",
    "run": "workflow.train",
    "evaluate": "workflow.evaluation",
    "write_report": "workflow.publish",
    "predict": "workflow.prediction",
    "load_data": "data.sources",
    "to_grayscale": "data.transforms",
    "one_hot": "data.transforms",
    "augment": "training.augmentation",
    "build_model": "training.networks",
    "get_recipe": "training.recipes",
    "recipes": "workflow.catalogue",
    "Recipe": "training.recipe",
    "Stack": "training.recipe",
    "Optimizer": "training.recipe",
    "Augmentation": "training.recipe",
    "plot_confusion": "report.plots",
    "plot_history": "report.plots",
    "plot_samples": "report.plots",
    "plot_predictions": "report.plots",
    "compare": "workflow.comparing",
    "ensemble": "workflow.ensembling",
    "sweep": "workflow.sweeping",
    "Comparison": "runs.comparison",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
