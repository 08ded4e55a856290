"""What training hands back. It needs no TensorFlow, so that a cluster's client can receive it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.runs.schema import TrainingSummary


@dataclass
class SavedModel:
    """What the report says about the model that a run keeps."""

    summary: TrainingSummary
    history: pd.DataFrame
    precision: str
    example_features: NDArray[np.float32] | None  # what a pretrained network makes of the first training image
