"""What training hands back. It needs no TensorFlow, so that a cluster's client can receive it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.runs.checkpoint import FoldResult
from cifar_report.runs.schema import TrainingSummary

TRAINING_SAMPLE = 2_000  # images on which the training accuracy is measured


@dataclass
class SavedModel:
    """What the report says about the model that a run keeps."""

    summary: TrainingSummary
    history: pd.DataFrame | None
    precision: str
    example_features: NDArray[np.float32] | None  # what a pretrained network makes of the first training image


@dataclass
class Trained:
    results: list[FoldResult]  # for each fold of the plan
    model: SavedModel
    versions: dict[str, str]
    hardware: dict[str, str]
    embeddings: NDArray[np.float16] | None = None  # of all the job's items, where training had them anyway
    compared_embeddings: NDArray[np.float16] | None = None  # the final model's, of the job's `compared_rows`
