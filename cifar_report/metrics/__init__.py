"""caret's statistics and more, as pure functions of arrays. Truth comes first, as in scikit-learn."""

from cifar_report.metrics.agreement import accuracy, kappa, matthews_correlation
from cifar_report.metrics.caret_curves import lift, thresholder
from cifar_report.metrics.caret_summaries import multi_class_summary, post_resample, two_class_summary
from cifar_report.metrics.cutoffs import ChosenThreshold, choose_threshold
from cifar_report.metrics.differences import Difference, resampled_t_test, subgroup_test
from cifar_report.metrics.matrix import ConfusionMatrix, confusion_matrix
from cifar_report.metrics.paired import PairedTest, holm, mcnemar_test
from cifar_report.metrics.paired_roc import RocTest, roc_test
from cifar_report.metrics.precision_recall import f1, precision, recall
from cifar_report.metrics.predictive_values import neg_pred_value, pos_pred_value
from cifar_report.metrics.probabilities import brier_score, log_loss, top_k_accuracy
from cifar_report.metrics.rates import balanced_accuracy, sensitivity, specificity
from cifar_report.metrics.reliability import calibration_curve, calibration_error, coverage_curve
from cifar_report.metrics.roc import auc, precision_recall_curve, roc_curve
from cifar_report.metrics.summary import confidence_limits, summarize

__all__ = [
    "ChosenThreshold",
    "ConfusionMatrix",
    "Difference",
    "PairedTest",
    "RocTest",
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
    "lift",
    "log_loss",
    "matthews_correlation",
    "mcnemar_test",
    "multi_class_summary",
    "neg_pred_value",
    "pos_pred_value",
    "post_resample",
    "precision",
    "precision_recall_curve",
    "recall",
    "resampled_t_test",
    "roc_curve",
    "roc_test",
    "sensitivity",
    "specificity",
    "subgroup_test",
    "summarize",
    "thresholder",
    "top_k_accuracy",
    "two_class_summary",
]
