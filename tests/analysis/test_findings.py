from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cifar_report import metrics
from cifar_report.analysis.findings import find
from cifar_report.predictions.record import Predictions
from tests.made_up import calibrated


@pytest.fixture
def kinds(digits_run):
    def found(truth, probabilities, losses=None, **training):
        classes, predicted = [f"c{i}" for i in range(probabilities.shape[1])], probabilities.argmax(axis=1)
        counts = {"test": np.bincount(truth, minlength=len(classes)).tolist()}
        summary = replace(digits_run.info.training, **training) if training else None
        run = replace(
            digits_run,
            info=replace(
                digits_run.info, classes=classes, training=summary, data=replace(digits_run.info.data, counts=counts)
            ),
            test=Predictions(np.arange(len(truth)).astype(str), truth, predicted, probabilities),
            metrics=metrics.summarize(truth, predicted, probabilities, classes),
            history=None if losses is None else pd.DataFrame({"loss": losses, "val_loss": losses}),
        )
        return {finding.kind for finding in find(run, run.confusion_matrix)}

    return found


@pytest.mark.parametrize(("count", "classes"), [(200, 2), (600, 10), (10_000, 10), (10_000, 100)])
@pytest.mark.parametrize("seed", range(3))
def test_a_healthy_run_gets_no_false_alarm(kinds, count, classes, seed):
    assert kinds(*calibrated(count, classes, skill=3, seed=seed, truth_seed=seed)) == set()


def test_each_fault_is_found(kinds):
    truth, probabilities = calibrated(3000, 5, skill=2)
    accuracy = metrics.accuracy(truth, probabilities)
    sharpened = probabilities**4 / (probabilities**4).sum(axis=1, keepdims=True)
    assert kinds(truth, sharpened) == {"over-confident"}
    assert "chance" in kinds(truth[::-1], probabilities)
    assert kinds(truth, probabilities, train_accuracy=accuracy + 0.15) == {"overfitting"}
    assert kinds(truth, probabilities, [1.0, 0.8, 0.6], train_accuracy=accuracy) == {"undertraining"}
    lopsided, scores = calibrated(6000, 2, skill=1.5)
    kept = (lopsided == 0) | (np.arange(6000) < 300)
    assert {"majority", "imbalance"} == kinds(lopsided[kept], scores[kept])
    assert "chance" in kinds(lopsided[kept], np.tile([0.95, 0.05], (kept.sum(), 1)))
    rare = (truth != 4) | (np.arange(3000) < 100)
    assert kinds(truth[rare], probabilities[rare]) == {"imbalance", "small-classes"}
    muddled = np.where(
        ((truth == 1) & (np.arange(3000) % 3 == 0))[:, None], probabilities[:, [0, 2, 1, 3, 4]], probabilities
    )
    assert {"weak-classes", "confusion"} <= kinds(truth, muddled)
