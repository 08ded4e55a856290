"""What a job's final model makes of every item of its data, training items too. Rows are those of `job.dataset`."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.training.outcome import Trained
from cifar_report.workflow.jobs import Job


def item_embeddings(job: Job, trained: Trained, model_path: Path) -> NDArray[Any]:
    """Rows of length 1, so that their products are cosines.

    A solved head's are there already. Any other model takes one pass over the images, and needs TensorFlow.
    """
    if trained.embeddings is not None:
        return trained.embeddings
    from cifar_report.training.embedding import embed
    from cifar_report.training.saved_model import load_model

    return embed(load_model(model_path), job.dataset.images)


def held_out_probabilities(job: Job, trained: Trained) -> NDArray[np.float32] | None:
    """For a solved head: each item's class probabilities, from weights that never trained on it.

    A training item's whole group is left out with it.
    """
    fold, result = job.plan.final, trained.results[-1]
    if result.held_out is None:
        return None
    probabilities = np.empty((len(job.dataset.ids), len(job.dataset.classes)), np.float32)
    probabilities[fold.train] = result.held_out
    probabilities[fold.validation] = result.validation
    probabilities[fold.test] = result.test
    return probabilities
