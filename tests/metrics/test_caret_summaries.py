"""The rest of caret and pROC, against the answers that r_results/summaries.R stored."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as scikit_learn

from cifar_report import metrics
from tests.r_results import cases, close_to

every_case = cases("summaries", lambda case: "levels" in case)
two_class_cases = cases("summaries", lambda case: "two_class" in case)


def read(case):
    data = pd.DataFrame(case["data"])
    return data, pd.Categorical(data["obs"], case["levels"]), pd.Categorical(data["pred"], case["levels"])


def assert_same_values(ours, theirs):
    assert list(ours.index) == list(theirs)
    assert ours.to_dict() == close_to(theirs)


def assert_same_table(ours, theirs):
    assert list(ours.columns) == list(theirs)
    # Where the answer is 0, R leaves a rounding error.
    np.testing.assert_allclose(ours, pd.DataFrame(theirs).astype(float), rtol=1e-9, atol=1e-15)


@every_case
def test_summaries_equal_caret(case):
    data, obs, pred = read(case)
    assert_same_values(metrics.post_resample(obs, pred), case["post_resample"])
    assert_same_values(metrics.multi_class_summary(obs, pred), case["multi_class_of_labels"])
    for probabilities in (data[case["levels"][::-1]], data[case["levels"]].to_numpy()):
        assert_same_values(metrics.multi_class_summary(obs, pred, probabilities), case["multi_class"])


@two_class_cases
def test_two_class_summary_equals_caret(case):
    data, obs, pred = read(case)
    assert_same_values(metrics.two_class_summary(obs, pred, data[["no", "yes"]]), case["two_class"])
    of_text = metrics.two_class_summary(data["obs"], data["pred"], data["yes"], positive="yes")
    assert_same_values(of_text, case["two_class"])


@every_case
def test_weighted_kappa_equals_vcd(case):
    _, obs, pred = read(case)
    assert {name: metrics.kappa(obs, pred, weights=name) for name in case["kappa"]} == close_to(case["kappa"])


@every_case
@pytest.mark.parametrize("column", ["weight", "times"])
def test_case_weights_equal_caret_on_xtabs(case, column):
    data, obs, pred = read(case)
    weights, expected = data[column], case[column]
    matrix = metrics.confusion_matrix(obs, pred, sample_weight=weights)
    assert_same_values(matrix.overall, expected["overall"])
    by_class = pd.DataFrame({name: np.array(values, float, ndmin=1) for name, values in expected["by_class"].items()})
    assert_same_table(matrix.by_class[: len(by_class)], by_class)
    for name in ("F1", "Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value", "Balanced Accuracy"):
        scorer = getattr(metrics, name.lower().replace(" ", "_"))
        np.testing.assert_allclose(scorer(obs, pred, sample_weight=weights)[: len(by_class)], by_class[name], 1e-9)
    quadratic = metrics.kappa(obs, pred, weights="quadratic", sample_weight=weights)
    assert quadratic == pytest.approx(expected["quadratic"], rel=1e-9)


def test_case_weights_equal_scikit_learn_on_many_items():
    random = np.random.default_rng(0)
    truth, noise, weights = random.integers(4, size=(3, 70_000))
    guess = np.where(noise > 0, truth, 0)
    for ours, theirs, options in (
        (metrics.accuracy, scikit_learn.accuracy_score, {}),
        (metrics.kappa, scikit_learn.cohen_kappa_score, {}),
        (metrics.matthews_correlation, scikit_learn.matthews_corrcoef, {}),
        (metrics.precision, scikit_learn.precision_score, {"average": "weighted"}),
        (metrics.recall, scikit_learn.recall_score, {"average": "macro"}),
    ):
        options["sample_weight"] = weights / 3
        assert ours(truth, guess, **options) == pytest.approx(theirs(truth, guess, **options), rel=1e-9)


@two_class_cases
@pytest.mark.parametrize(("name", "cuts"), [("all", None), ("eleven", 11), ("given", [0.3, 0.8, 0.5])])
def test_lift_equals_caret(case, name, cuts):
    data, obs, _ = read(case)
    assert_same_table(metrics.lift(obs, data["yes"], positive="yes", cuts=cuts), case["lift"][name])


@cases("summaries", lambda case: "thresholder" in case)
def test_thresholder_equals_caret(case):
    data, thresholds = pd.DataFrame(case["data"]), [0.6, 0, 0.2, 0.4, 0.5, 0.95, 1]
    probabilities = data[["Class1", "Class2"]]
    table = metrics.thresholder(data["obs"], probabilities, thresholds, positive="Class1", folds=data["Resample"])
    assert_same_table(table, case["thresholder"])


@two_class_cases
def test_roc_test_equals_proc(case):
    data, obs, _ = read(case)
    test = metrics.roc_test(obs, data["yes"], data["rival"], positive="yes")
    assert {name: getattr(test, name) for name in case["roc_test"]} == close_to(case["roc_test"])


@cases("roc_cases_public", lambda case: "delong_paired" in case)
def test_roc_test_equals_proc_in_odd_cases(case):
    test = metrics.roc_test(case["labels"], case["scores_a"], case["scores_b"], positive=case["positive"])
    assert {"z": test.z, "p_value": test.p_value} == close_to(case["delong_paired"])


def test_roc_test_drops_an_item_from_both_models():
    truth, a, b = [0, 0, 1, 1, 1], [0.1, 0.2, 0.8, 0.9, 0], [0.1, 0.4, 0.35, 0.8, np.nan]
    with pytest.warns(UserWarning, match="Dropped 1"):
        assert metrics.roc_test(truth, a, b, positive=1) == metrics.roc_test(truth[:4], a[:4], b[:4], positive=1)


def test_weighted_kappa_does_not_guess_the_order_of_text():
    truth, guess = ["low", "medium", "high"], ["low", "high", "high"]
    with pytest.raises(ValueError, match="labels="):
        metrics.kappa(truth, guess, weights="linear")
    assert metrics.kappa(truth, guess, weights="linear", labels=truth) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.accuracy([0, 1], [0, 1], sample_weight=[1, -1]), "negative"),
        (lambda: metrics.accuracy([0, 1], [0, 1], sample_weight=[1, np.nan]), "missing"),
        (lambda: metrics.accuracy([0, 1], [0, 1], sample_weight=[1]), "pair up"),
        (lambda: metrics.kappa([0, 1], [0, 1], weights=[1, 2]), "sample_weight="),
        (lambda: metrics.two_class_summary([0, 1, 2], [0, 1, 2], np.eye(3)), "multi_class_summary"),
        (lambda: metrics.two_class_summary([0, 1], [0, 1], [0.2, 0.9]), "positive="),
        (lambda: metrics.thresholder([0, 1], [0.2, 0.9], [50], positive=1), "from 0 to 1"),
        (lambda: metrics.roc_test([1, 1], [0.2, 0.9], [0.2, 0.9], positive=1), "items of another"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
