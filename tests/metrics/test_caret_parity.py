import warnings

import numpy as np
import pandas as pd
import pytest

from cifar_report.metrics import ConfusionMatrix, auc, confusion_matrix, mcnemar_test
from tests.r_results import assert_matches, cases, close_to

REFUSED_BY_US = {"prevalence_vector_wrong_name"}
ACCEPTED_BY_US = {
    "prediction_has_more_levels": ["a", "b", "c"],
    "prediction_has_more_levels_unused": ["a", "b"],
    "unknown_level_used": ["a", "b", "c", "z"],
    "not_factors": ["a", "b"],
}


def from_table(case):
    return ConfusionMatrix.from_counts(case["table"], case["levels"], rows="predicted", **case["args"])


def from_factors(case):
    sides = {
        keyword: pd.Categorical(case[side], case[f"{side}_levels"]) if case[f"{side}_levels"] else case[side]
        for keyword, side in (("data", "prediction"), ("reference", "reference"))
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return confusion_matrix(**sides)


@cases("cases_public", lambda case: "error" not in case and case["name"] not in REFUSED_BY_US)
def test_statistics_and_printout_equal_r(case):
    assert_matches(from_table(case), case)


@cases("cases_public", lambda case: "error" in case or case["name"] in REFUSED_BY_US)
def test_bad_arguments_are_refused(case):
    with pytest.raises(ValueError):
        from_table(case)


@cases("level_cases_public", lambda case: "error" not in case)
def test_levels_follow_r(case):
    assert_matches(from_factors(case), case)


@cases("level_cases_public", lambda case: "error" in case)
def test_levels_that_r_refuses(case):
    if case["name"] in ACCEPTED_BY_US:
        assert from_factors(case).labels == ACCEPTED_BY_US[case["name"]]
    else:
        with pytest.raises(ValueError):
            from_factors(case)


@cases("roc_cases_public")
@pytest.mark.parametrize("model", ["a", "b"])
def test_auc_and_delong_interval_equal_proc(case, model):
    ours = auc(case["labels"], case[f"scores_{model}"], positive=case["positive"])
    names = {"auc": "AUC", "variance": "AUC Variance", "ci_lower": "AUC Lower", "ci_upper": "AUC Upper"}
    assert {theirs: ours[name] for theirs, name in names.items()} == close_to(case[model])


@cases("paired_cases_public")
def test_exact_mcnemar_equals_r(case):
    truth = np.array(case["truth"])
    test = mcnemar_test(truth == case["pred_a"], truth == case["pred_b"])
    assert (test.only_a, test.only_b) == (case["only_a_correct"], case["only_b_correct"])
    expected = case["p_value"] if test.only_a + test.only_b else 1  # R refuses models that never disagree
    assert test.p_value == pytest.approx(expected, rel=1e-9, abs=0)
    assert test.lower <= test.difference <= test.upper
    assert (test.lower > 0 or test.upper < 0) == (test.p_value < 0.05)
