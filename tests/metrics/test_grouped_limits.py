"""Limits and tests that allow for groups. benchmarks/interval_coverage.py simulates them at length."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as scikit_learn

from cifar_report import metrics
from tests.made_up import calibrated
from tests.metrics.grouped_data import Population

pytestmark = pytest.mark.filterwarnings("error")


def limits_of(truth, probabilities, groups=None):
    classes = range(probabilities.shape[1])
    guess = probabilities.argmax(axis=1)
    overall, by_class = metrics.confidence_limits(truth, guess, probabilities, groups=groups, labels=classes)
    return pd.concat([overall, by_class.set_axis([f"{name} {label}" for label, name in by_class.index])])


def copied(*arrays):
    return [np.repeat(array, 25, axis=0) for array in arrays]


def test_without_groups_the_limits_are_the_exact_ones_and_contain_delongs():
    truth, probabilities = calibrated(300, 6, skill=1.5)
    summary = metrics.summarize(truth, probabilities.argmax(1), probabilities, list("abcdef"), groups=np.arange(300))
    limits, overall = summary["limits"], summary["overall"]
    assert limits["groups"] is None
    assert limits["overall"]["accuracy"] == pytest.approx([overall["AccuracyLower"], overall["AccuracyUpper"]], 1e-12)
    for label, found in limits["by_class"].items():
        known = summary["intervals"][label] | summary["probabilities"]["by_class"][label]
        for name in ("Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"):
            expected = [known[f"{name} Lower"], known[f"{name} Upper"]]
            assert found[name.lower().replace(" ", "_")] == pytest.approx(expected, rel=1e-12)
        assert known["AUC Lower"] - 0.05 < found["auc"][0] <= known["AUC Lower"] + 1e-12
        assert known["AUC Upper"] - 1e-12 <= found["auc"][1] < known["AUC Upper"] + 0.05


def test_estimates_are_those_of_the_plain_functions():
    truth, probabilities, groups = Population((0.2, 0.3, 0.5)).draw(30, np.random.default_rng(0))
    found, guess = limits_of(truth, probabilities, groups), probabilities.argmax(1)
    expected = {name: getattr(metrics, name)(truth, guess) for name in ("accuracy", "kappa", "matthews_correlation")}
    for name in ("log_loss", "brier_score", "calibration_error"):
        expected[name] = getattr(metrics, name)(truth, probabilities)
    for name in ("specificity", "neg_pred_value", "precision", "recall", "f1", "balanced_accuracy"):
        expected[f"{name} 1"] = getattr(metrics, name)(truth, guess, positive=1)
    expected["auc"] = scikit_learn.roc_auc_score(truth, probabilities, multi_class="ovr")
    assert found["estimate"][list(expected)].to_dict() == pytest.approx(expected)
    assert (found["lower"] <= found["estimate"]).all() and (found["estimate"] <= found["upper"]).all()


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("skill", [1, 6], ids=["mistakes", "perfect"])
@pytest.mark.parametrize("classes", [2, 6])
def test_copies_narrow_no_interval(size, skill, classes):
    population = Population((1 / classes,) * classes, skill, size=size, unequal=True)
    data = population.draw(60, np.random.default_rng(0))
    once, often = limits_of(*data), limits_of(*copied(*data))
    assert (often["lower"] <= once["lower"] + 1e-9).all()
    assert (often["upper"] >= once["upper"] - 1e-9).all()
    assert often.loc["accuracy"].tolist() == pytest.approx(once.loc["accuracy"].tolist())


def test_limits_cover_the_truth_with_strong_correlation():
    population, random = Population(skill=2.2, correlation=0.9, unequal=True), np.random.default_rng(0)
    true = limits_of(*population.draw_all(random, 100_000))["estimate"]
    true["calibration_error"] = 0
    found = np.array([limits_of(*population.draw(40, random)) for _ in range(200)])
    covered = (found[:, :, 1] <= true.to_numpy()) & (true.to_numpy() <= found[:, :, 2])
    assert covered.mean(axis=0).min() >= 0.93


def test_with_many_groups_the_margins_are_those_of_a_bootstrap_of_groups():
    random = np.random.default_rng(0)
    truth, probabilities, groups = Population((0.3, 0.3, 0.4), 1, 0.7, size=3).draw(1500, random)
    found = limits_of(truth, probabilities, groups).drop("calibration_error")
    members = np.arange(len(truth)).reshape(-1, 3)
    draws = [members[random.integers(1500, size=1500)].ravel() for _ in range(200)]
    spread = pd.DataFrame([limits_of(truth[draw], probabilities[draw])["estimate"] for draw in draws]).std()
    ratios = ((found["upper"] - found["lower"]) / (2 * 1.96 * spread)).dropna()
    assert 1 < ratios.pop("log_loss") < 1.4  # its added group has the worst loss, which is far from the rest
    assert ratios[~ratios.between(0.85, 1.2)].to_dict() == {}


@pytest.mark.parametrize("groups", [None, [7, 7, 7], [0, 0, 1]])
@pytest.mark.parametrize("truth", [[0, 0, 0], [0, 0, 1], [2, 2, 2]])
def test_absent_classes_have_no_limits(truth, groups):
    probabilities = np.tile([0.7, 0.1, 0.1, 0.1], (3, 1))
    limits = metrics.summarize(np.array(truth), np.zeros(3, int), probabilities, list("abcd"), groups=groups)["limits"]
    assert 0 <= limits["overall"]["accuracy"][0] < limits["overall"]["accuracy"][1] <= 1
    assert np.isnan([limits["by_class"]["d"][name] for name in ("sensitivity", "precision", "f1", "auc")]).all()


def test_labels_and_groups_may_be_text_and_have_gaps():
    truth, probabilities, groups = Population().draw(20, np.random.default_rng(0))
    expected = metrics.confidence_limits(truth[1:], probabilities[1:].argmax(1), probabilities[1:], groups=groups[1:])
    names = np.array(["ill", "well"], object)
    y_true, table = [None, *names[truth[1:]]], pd.DataFrame(probabilities, columns=names)
    with pytest.warns(UserWarning, match="Dropped 1"):
        found = metrics.confidence_limits(
            y_true, names[probabilities.argmax(1)], table[["well", "ill"]], groups=groups.astype(str), labels=names
        )
    np.testing.assert_allclose(np.vstack(found), np.vstack(expected))


def test_items_with_no_group_stand_alone():
    labels = np.array([0, 1, 0, 1])
    assert metrics.summarize(labels, labels, None, ["a", "b"], groups=["p", "p", None, None])["limits"]["groups"] == 3
    with pytest.raises(ValueError, match="each of the 4 items"):
        metrics.confidence_limits(labels, labels, groups=[1, 2])


def test_confidence_is_that_of_the_given_prediction():
    truth, chance, predicted = ["ill", "well"], [0.3, 0.1], ["ill", "well"]
    curve = metrics.coverage_curve(truth, chance, positive="ill", predicted=predicted)
    assert curve.to_numpy().tolist() == [[0.9, 0.5, 1], [0.3, 1, 1]]
    assert metrics.calibration_error(truth, chance, positive="ill", predicted=predicted) == pytest.approx(0.4)
    summary = metrics.summarize(np.array([0, 1]), np.array([0, 1]), np.array([[0.45, 0.55], [0.1, 0.9]]), truth)
    assert summary["probabilities"]["calibration_error"] == pytest.approx((0.55 + 0.1) / 2)


def test_kappa_z_score_of_two_classes_is_the_root_of_chi_squared():
    table = [[30, 12], [8, 20]]
    z_score = metrics.ConfusionMatrix.from_counts(table, rows="actual").kappa_z_score
    assert z_score**2 == pytest.approx(stats.chi2_contingency(table, correction=False).statistic)


def test_copies_make_no_test_more_significant():
    random = np.random.default_rng(0)
    (a, b, inside), scores, groups = random.random((3, 40)) < 0.6, random.random((2, 40)), np.arange(40)
    for test, first, second in ((metrics.mcnemar_test, a, b), (metrics.subgroup_test, a, inside)):
        once, often = test(first, second), test(*copied(first, second), groups=copied(groups)[0])
        assert (often.p_value, often.lower, often.upper) == pytest.approx((once.p_value, once.lower, once.upper))
    once = metrics.roc_test(a, *scores, positive=True)
    often = metrics.roc_test(*copied(a, *scores), positive=True, groups=copied(groups)[0])
    assert often.z == pytest.approx(once.z) and often.p_value >= once.p_value


def test_grouped_mcnemar_keeps_its_size_and_agrees_with_its_interval():
    population, random = Population(correlation=0.8, unequal=True), np.random.default_rng(0)
    rejected, ignoring_groups = [], []
    for _ in range(300):
        truth, probabilities, groups = population.draw(60, random)
        a, b = probabilities.argmax(1) == truth, population.probabilities(truth, groups, random).argmax(1) == truth
        test = metrics.mcnemar_test(a, b, groups=groups)
        assert test.lower <= test.difference <= test.upper
        assert (test.lower > 0 or test.upper < 0) == (test.p_value < 0.05)
        rejected.append(test.p_value < 0.05)
        ignoring_groups.append(metrics.mcnemar_test(a, b).p_value < 0.05)
    assert 0 < np.mean(rejected) <= 0.06 < 0.25 < np.mean(ignoring_groups)


@pytest.mark.parametrize(
    "table", [[[2, 6], [12, 0]], [[0, 3], [5, 5]], [[1, 0], [1, 0]], [[40, 20], [900, 100]], [[3, 2], [90_000, 900]]]
)
def test_subgroup_test_equals_fishers(table):
    counts = np.ravel(table)
    test = metrics.subgroup_test(np.repeat([True, False] * 2, counts), np.repeat([True, True, False, False], counts))
    one_sided = min(stats.fisher_exact(table, alternative=side).pvalue for side in ("less", "greater"))
    assert test.p_value == pytest.approx(min(1, 2 * one_sided), rel=1e-4)
    assert test.lower <= test.difference <= test.upper
    assert (test.lower > 0 or test.upper < 0) == (test.p_value < 0.05)


def test_a_subgroup_of_everything_has_no_test():
    assert np.isnan(metrics.subgroup_test([True, False], [True, True]).p_value)
    assert metrics.holm([0.01, np.nan, 0.04]).tolist() == pytest.approx([0.02, np.nan, 0.04], nan_ok=True)


def test_resampled_t_test_is_the_paired_one_with_a_larger_variance():
    a, b = np.random.default_rng(0).normal(0.8, 0.02, (2, 15))
    test = metrics.resampled_t_test([*a, np.nan], [*b, 0.5], test_share=0.2)
    t = stats.ttest_rel(a, b).statistic / np.sqrt(1 + 15 / 4)
    assert test.p_value == pytest.approx(2 * stats.t.sf(abs(t), 14))
    assert test.upper == pytest.approx(test.difference * (1 + stats.t.ppf(0.975, 14) / t))


def test_folds_with_no_spread():
    same = metrics.resampled_t_test([0.9, 0.8], [0.9, 0.8], test_share=0.5)
    assert (same.difference, same.p_value) == (0, 1)
    steady = metrics.resampled_t_test([0.9, 0.8, 0.7], [0.8, 0.7, 0.6], test_share=1 / 3)
    assert steady.p_value == pytest.approx(0.25) and steady.lower < 0 < steady.upper
