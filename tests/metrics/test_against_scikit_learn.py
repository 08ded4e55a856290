import numpy as np
import pytest
import sklearn
from packaging.version import parse as parse_version
from scipy import stats
from sklearn import calibration, datasets, model_selection, naive_bayes
from sklearn import metrics as theirs

from cifar_report import metrics as ours
from tests.made_up import calibrated


@pytest.fixture(params=[(2, None), (6, None), (4, 1)], ids=["two", "six", "ties"])
def scored(request):
    classes, decimals = request.param
    truth, probabilities = calibrated(400, classes, skill=1.2)
    if decimals:
        probabilities = probabilities.round(decimals) + 0.01
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return truth, probabilities


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_averages(scored, average):
    truth, guess = scored[0], scored[1].argmax(axis=1)
    guess[guess == 1] = 0  # a class that is never predicted
    for own, other in (
        (ours.precision, theirs.precision_score),
        (ours.recall, theirs.recall_score),
        (ours.f1, theirs.f1_score),
    ):
        expected = other(truth, guess, average=average, zero_division=np.nan)
        assert own(truth, guess, average=average) == pytest.approx(expected)


def test_single_numbers(scored):
    truth, probabilities = scored
    guess = probabilities.argmax(axis=1)
    assert ours.accuracy(truth, guess) == theirs.accuracy_score(truth, guess)
    assert ours.kappa(truth, guess) == pytest.approx(theirs.cohen_kappa_score(truth, guess))
    assert ours.matthews_correlation(truth, guess) == pytest.approx(theirs.matthews_corrcoef(truth, guess))
    assert ours.log_loss(truth, probabilities) == pytest.approx(theirs.log_loss(truth, probabilities))
    if parse_version(sklearn.__version__) >= parse_version("1.7"):  # before, it took only one column
        assert ours.brier_score(truth, probabilities) == pytest.approx(theirs.brier_score_loss(truth, probabilities))


def test_top_k():
    truth, probabilities = calibrated(400, 6, skill=1)
    assert ours.top_k_accuracy(truth, probabilities, k=3) == theirs.top_k_accuracy_score(truth, probabilities, k=3)


def test_curves_and_areas(scored):
    truth, probabilities = scored
    is_one, scores = truth == 1, probabilities[:, 1]
    areas = ours.auc(truth, probabilities).loc[1]
    assert areas["AUC"] == pytest.approx(theirs.roc_auc_score(is_one, scores))
    assert areas["Average Precision"] == pytest.approx(theirs.average_precision_score(is_one, scores))
    false_alarms, found, _ = theirs.roc_curve(is_one, scores, drop_intermediate=False)
    roc = ours.roc_curve(truth, probabilities, positive=1)
    np.testing.assert_allclose([1 - roc["specificity"], roc["sensitivity"]], [false_alarms, found], atol=1e-12)
    precision, recall, _ = theirs.precision_recall_curve(is_one, scores)
    curve = ours.precision_recall_curve(truth, probabilities, positive=1)
    np.testing.assert_allclose([curve["precision"], curve["recall"]], [precision[-2::-1], recall[-2::-1]])


def test_calibration(scored):
    truth, probabilities = scored
    accuracy, confidence = calibration.calibration_curve(
        probabilities.argmax(1) == truth, probabilities.max(1), n_bins=15
    )
    curve = ours.calibration_curve(truth, probabilities)
    np.testing.assert_allclose([curve["accuracy"], curve["confidence"]], [accuracy, confidence])
    assert ours.calibration_error(truth, probabilities) == pytest.approx(
        np.abs(accuracy - confidence) @ curve["count"] / 400
    )


def test_coverage_ends_at_the_accuracy(scored):
    last = ours.coverage_curve(*scored).iloc[-1]
    assert (last["coverage"], last["accuracy"]) == (1, ours.accuracy(*scored))


@pytest.mark.parametrize("count", [30, 3000, 300_000])
def test_exact_intervals_equal_scipy(count):
    truth, probabilities = calibrated(count, 12, skill=3.5)
    guess = probabilities.argmax(axis=1)
    limits = ours.confusion_matrix(truth, guess).intervals().loc[3]
    is_it, said_so = truth == 3, guess == 3
    groups = {
        "Sensitivity": said_so[is_it],
        "Specificity": ~said_so[~is_it],
        "Pos Pred Value": is_it[said_so],
        "Neg Pred Value": ~is_it[~said_so],
    }
    for name, right in groups.items():
        expected = stats.binomtest(int(right.sum()), len(right)).proportion_ci()
        assert (limits[f"{name} Lower"], limits[f"{name} Upper"]) == pytest.approx(tuple(expected), rel=1e-9)


def test_intervals_follow_a_given_prevalence():
    matrix = ours.ConfusionMatrix.from_counts([[90, 10], [10, 90]], ["a", "b"], rows="predicted", prevalence=0.01)
    limits = matrix.intervals().loc["a"]
    assert (
        limits["Pos Pred Value Lower"]
        < matrix.by_class.loc["a", "Pos Pred Value"]
        < limits["Pos Pred Value Upper"]
        < 0.25
    )


def test_most_confused_names_the_truth_first():
    top = ours.confusion_matrix(list("aaaabbc"), list("bbbabac")).most_confused()
    assert top.to_numpy().tolist() == [["a", "b", 3, 0.75], ["b", "a", 1, 0.5]]


def test_make_scorer():
    x, y = datasets.load_iris(return_X_y=True)
    scoring = {"ours": theirs.make_scorer(ours.sensitivity, average="macro"), "theirs": "recall_macro"}
    results = model_selection.cross_validate(naive_bayes.GaussianNB(), x, y, scoring=scoring)
    np.testing.assert_allclose(results["test_ours"], results["test_theirs"])


def test_logits_are_not_taken_for_probabilities():
    with pytest.raises(ValueError, match="softmax"):
        ours.log_loss([0, 1], [[2.0, -1.0], [0.5, 3.0]])


def test_holm_equals_r():
    # p.adjust(c(0.01, 0.04, 0.03, 0.5), "holm")
    assert ours.holm([0.01, 0.04, 0.03, 0.5]).tolist() == pytest.approx([0.04, 0.09, 0.09, 0.5])


def test_interval_of_a_difference_covers_the_truth():
    draws = np.random.default_rng(0).choice(3, (120, 80), p=[0.15, 0.05, 0.8])
    tests = [ours.mcnemar_test(draw != 1, draw != 0) for draw in draws]
    assert np.mean([test.lower <= 0.1 <= test.upper for test in tests]) >= 0.94
    assert np.mean([test.upper - test.lower for test in tests]) < 0.25  # the normal approximation gives 0.19
