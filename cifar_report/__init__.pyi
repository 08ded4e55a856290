from .analysis.comparison import Comparison as Comparison
from .datasets.sources import load_data as load_data
from .datasets.transforms import one_hot as one_hot
from .datasets.transforms import to_grayscale as to_grayscale
from .errors import InputError as InputError
from .errors import RequirementError as RequirementError
from .errors import RunError as RunError
from .recipe.builtin import get_recipe as get_recipe
from .recipe.catalogue import recipes as recipes
from .recipe.schema import Augmentation as Augmentation
from .recipe.schema import Optimizer as Optimizer
from .recipe.schema import Recipe as Recipe
from .recipe.schema import Stack as Stack
from .report.figures.plots import plot_confusion as plot_confusion
from .report.figures.plots import plot_history as plot_history
from .report.figures.plots import plot_predictions as plot_predictions
from .report.figures.plots import plot_samples as plot_samples
from .runs.run import Run as Run
from .runs.store import load_run as load_run
from .training.augmentation import augment as augment
from .training.compiled import build_model as build_model
from .workflow.compare import compare as compare
from .workflow.ensemble import ensemble as ensemble
from .workflow.evaluate import evaluate as evaluate
from .workflow.export import export as export
from .workflow.predict import predict as predict
from .workflow.report import write_report as write_report
from .workflow.run import run as run
from .workflow.sweep import sweep as sweep

__version__: str

from .datasets.dataset import Dataset as Dataset
