from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cifar_report import InputError
from tests.made_up import calibrated, predictions_table
from tests.predictions import tricky_exports
from tests.predictions.reading import accuracy, read, said

TABLE = predictions_table(90)
SCORES = TABLE.iloc[:, 3:].to_numpy()
RIGHT = (TABLE["actual"] == TABLE["predicted"]).mean()
SICK, _BOTH = calibrated(200, 2, skill=1)
RISK = _BOTH[:, 1]


@pytest.mark.parametrize("name", ["separate.csv", "lists.csv"])
def test_timms_top_k_is_put_back_in_class_order(name):
    tricky_exports.timm_top_k()
    table = read(Path(name), "labels.txt")
    assert accuracy(table) == 0.9
    np.testing.assert_allclose(table.answers.probabilities, tricky_exports.model()[2])


@pytest.mark.parametrize(
    "names",
    [
        ["top1", "top2", "top1_conf", "top2_conf"],
        ["pred_1", "pred_2", "prob_1", "prob_2"],
        ["predicted", "runner_up", "score1", "score2"],
    ],
)
def test_the_top_few_give_a_prediction_and_no_scores(names):
    ranks = np.array(["bird", "cat", "dog"])[np.argsort(-SCORES)]
    columns = [*ranks.T[:2], *np.sort(SCORES).T[:0:-1]]
    table = read(pd.DataFrame(dict(zip(names, columns, strict=True))).assign(label=TABLE["actual"]))
    assert accuracy(table) == RIGHT and table.answers.probabilities is None and "not used" in said(table)


def test_ranks_without_names_are_refused():
    tricky_exports.headerless_top_k()
    with pytest.raises(InputError, match="no header row"):
        read(Path("topk_ids.csv"), "labels.txt")
    assert accuracy(read(b"file,top1,top2,top3\n" + Path("topk_ids.csv").read_bytes(), "labels.txt")) == 0.9
    codes = pd.Categorical(TABLE["actual"]).codes
    with pytest.raises(InputError, match="likeliest classes"):
        read(np.argsort(-SCORES), codes)
    with pytest.raises(InputError, match="sorted by rank"):
        read(-np.sort(-SCORES), codes)


@pytest.mark.parametrize("name", ["pycaret.csv", "score.csv", "confidence.csv"])
@pytest.mark.parametrize("positive", [None, "1"])
def test_the_score_of_the_predicted_class(name, positive):
    tricky_exports.score_of_predicted_class()
    answers = read(Path(name), positive=positive).answers
    area = roc_auc_score(answers.actual, answers.probabilities[:, 1])
    assert Path("truth.txt").read_text(encoding="utf-8") == f"AUC {area:.4f}\n"


@pytest.mark.parametrize("cut", [0.5, 0.1])
@pytest.mark.parametrize(
    "columns",
    [
        lambda called: {"score": RISK},
        lambda called: {"score": 1 - RISK},
        lambda called: {"logit": np.log(RISK / (1 - RISK))},
        lambda called: {"probability": RISK * 100},
        lambda called: {"prediction_score": np.where(called, RISK, 1 - RISK)},
        lambda called: {"p0": 1 - RISK, "p1": RISK},
    ],
)
def test_predictions_show_whose_a_score_is_at_any_threshold(columns, cut):
    called = cut <= RISK
    answers = read(pd.DataFrame({"y": SICK, "predict": called * 1, **columns(called)})).answers
    assert np.array_equal(answers.predicted, called)
    np.testing.assert_allclose(answers.probabilities[:, 1], RISK)


def test_each_fold_may_have_its_own_threshold():
    fold = np.arange(200) % 2
    called = np.where(fold, 0.03, 0.97) <= RISK
    table = pd.DataFrame({"actual": SICK, "predicted": called * 1, "p_0": 1 - RISK, "p_1": RISK, "fold": fold})
    assert read(table).answers.probabilities is not None


def test_a_lone_score_is_the_evident_positives_unless_the_labels_object():
    submission = pd.DataFrame({"id": range(200), "target": RISK})
    solution = submission.assign(target=SICK)[::-1]
    np.testing.assert_allclose(read(submission, solution).answers.probabilities[:, 1], RISK)
    for score in (1 - RISK, np.maximum(RISK, 1 - RISK)):
        with pytest.raises(InputError, match="positive="):
            read(submission.assign(target=score), solution)


def test_distances():
    tricky_exports.distances_as_scores()
    distances = pd.read_csv("knn.csv")
    for content in (distances, distances.drop(columns="predicted")):
        table = read(content)
        assert accuracy(table) == 0.9 and table.answers.probabilities is None
    with pytest.raises(InputError, match="distances"):
        read(distances.iloc[:, 2:].to_numpy(), np.arange(30) % 3)


def test_scores_in_the_wrong_order_are_left_out_but_a_votes_are_kept():
    swapped = read(TABLE.rename(columns={"p_cat": "p_dog", "p_dog": "p_cat"}))
    assert accuracy(swapped) == RIGHT and swapped.answers.probabilities is None
    assert "not used" in said(swapped, warnings=True)
    voted = TABLE.assign(predicted=TABLE["predicted"].mask(TABLE.index < 9, "cat"))
    assert read(voted).answers.probabilities is not None


def test_a_prediction_column_with_an_unusual_name():
    called = RISK >= 0.1
    table = pd.DataFrame({"truth": SICK, "call": called * 1, "p0": 1 - RISK, "p1": RISK, "sex": np.arange(200) % 2})
    assert np.array_equal(read(table).answers.predicted, called)
    unsure = TABLE.assign(predicted=TABLE["predicted"].mask(TABLE.index < 9, "cat")).rename(columns={"predicted": "dr"})
    with pytest.raises(InputError, match=r"predicted='dr'.*scores="):
        read(unsure)
    assert accuracy(read(unsure, predicted="dr")) < accuracy(read(unsure, scores="p_")) == RIGHT
    either = TABLE.iloc[:, 1:3].set_axis(["Purchase", "Label"], axis=1)
    with pytest.raises(InputError, match="either could be the true"):
        read(either)
    assert accuracy(read(either, truth="Purchase")) == RIGHT


@pytest.mark.parametrize("name", ["percent.csv", "two_decimals.csv"])
def test_rounded_probabilities(name):
    tricky_exports.rounded_scores()
    written = pd.read_csv(name).iloc[:, 1:]
    expected = written.div(written.sum(axis=1), axis=0)
    np.testing.assert_allclose(read(Path(name)).answers.probabilities, expected, atol=0.05)


def test_numbers_that_may_be_names_or_positions():
    truth, scores = calibrated(120, 4)
    right = (truth == scores.argmax(axis=1))[(truth > 0) & (truth < 3)].mean()
    scores, truth = scores[(truth > 0) & (truth < 3)], truth[(truth > 0) & (truth < 3)]
    for labels, classes in ((truth, "a,b,c,d"), (truth + 1, "a,b,c,d"), (truth, "1,2,3,4"), (truth + 1, "1,2,3,4")):
        assert accuracy(read(scores, labels, classes=classes)) == right
    with pytest.raises(InputError, match="from 0 or from 1"):
        read(truth, truth, classes="a,b,c,d")
    with pytest.raises(InputError, match="Count both from 0"):
        read(pd.DataFrame({"actual": truth, "predicted": truth - 1}))


def test_names_on_one_side_and_positions_on_the_other():
    assert accuracy(read(TABLE[["actual"]].assign(pred=SCORES.argmax(axis=1)), classes="bird,cat,dog")) == RIGHT


@pytest.mark.parametrize("labels", [RISK > 0.5, np.where(RISK > 0.5, "LABEL_1", "LABEL_0")])
def test_other_ways_to_write_a_numbered_class(labels):
    table = read(pd.DataFrame({"label": labels, "score": _BOTH.max(axis=1)}), SICK)
    assert table.classes == ["0", "1"]
    np.testing.assert_allclose(table.answers.probabilities, _BOTH)


def test_weka():
    numbered = {"bird": "1:bird", "cat": "2:cat", "dog": "3:dog"}
    table = TABLE[["actual", "predicted"]].replace(numbered).assign(error="", prediction=1)
    assert accuracy(read(table)) == RIGHT
