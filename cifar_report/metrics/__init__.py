"""caret's statistics and more, as pure functions of arrays. Truth comes first, as in scikit-learn."""

from cifar_report.metrics.calibration import calibration_curve, calibration_error, coverage_curve
from cifar_report.metrics.cutoffs import ChosenThreshold, choose_threshold
from cifar_report.metrics.differences import Difference, resampled_t_test, subgroup_test
from cifar_report.metrics.matrix import ConfusionMatrix, confusion_matrix
from cifar_report.metrics.paired import PairedTest, holm, mcnemar_test
from cifar_report.metrics.probabilities import brier_score, log_loss, top_k_accuracy
from cifar_report.metrics.roc import auc, precision_recall_curve, roc_curve
from cifar_report.metrics.scorers import (
    accuracy,
    balanced_accuracy,
    f1,
    kappa,
    matthews_correlation,
    neg_pred_value,
    pos_pred_value,
    precision,
    recall,
    sensitivity,
    specificity,
)
from cifar_report.metrics.summary import confidence_limits, summarize

__all__ = [
    "ChosenThreshold",
    "ConfusionMatrix",
    "Difference",
    "PairedTest",
    "accuracy",
    "auc",
    "balanced_accuracy",
    "brier_score",
    "calibration_curve",
    "calibration_error",
    "choose_threshold",
    "confidence_limits",
    "confusion_matrix",
    "coverage_curve",
    "f1",
    "holm",
    "kappa",
    "log_loss",
    "matthews_correlation",
    "mcnemar_test",
    "neg_pred_value",
    "pos_pred_value",
    "precision",
    "precision_recall_curve",
    "recall",
    "resampled_t_test",
    "roc_curve",
    "sensitivity",
    "specificity",
    "subgroup_test",
    "summarize",
    "top_k_accuracy",
]
