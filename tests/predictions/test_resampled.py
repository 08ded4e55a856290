"""The files in caret/ are real caret's savePredictions: 300 items in 5 folds, repeated 3 times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cifar_report import InputError
from tests.made_up import predictions_table
from tests.predictions.reading import accuracy, read, said

CARET = Path(__file__).with_name("caret")
TUNED = pd.read_csv(CARET / "knn_all_tuning_values.csv", index_col=0)


def mean_auc(table):
    return np.mean([roc_auc_score(fold.actual, fold.probabilities[:, 1]) for fold in table.resamples.values()])


def as_tidymodels(table):
    names = {"pred": ".pred_class", "Class1": ".pred_Class1", "Class2": ".pred_Class2", "rowIndex": ".row"}
    table = table.assign(id=table["Resample"].str[-4:], id2=table["Resample"].str[:5])
    table[".config"] = "Preprocessor1_Model" + table["k"].astype(str)
    return table.rename(columns=names | {"obs": "outcome", "k": "neighbors"}).drop(columns="Resample")


@pytest.mark.parametrize("content", [CARET / "knn_all_tuning_values.csv", TUNED[::-1], as_tidymodels(TUNED)])
def test_the_model_that_caret_chose(content):
    table, final = read(content), read(CARET / "knn_final.csv")
    assert round(mean_auc(table), 3) == 0.885 and len(table.resamples) == 15
    assert table.answers.ids.tolist() == final.answers.ids.tolist() == [str(row) for row in range(1, 301)]
    assert mean_auc(table) == pytest.approx(mean_auc(final))
    assert all(words in said(table) for words in (" = 25", "AUC", "flatters"))


def test_without_scores_accuracy_chooses():
    assert "k = 5, which has the best mean accuracy" in said(read(TUNED.drop(columns=["Class1", "Class2"])))


def test_each_item_is_answered_by_its_first_resample():
    table = read(CARET / "glm_final.csv")
    first = pd.read_csv(CARET / "glm_final.csv").sort_values(["rowIndex", "Resample"]).drop_duplicates("rowIndex")
    assert table.items["fold"].tolist() == first["Resample"].tolist() and table.rows.tolist() == first.index.tolist()
    np.testing.assert_allclose(table.answers.probabilities[:, 0], first["Class1"])
    assert list(table.resamples) == sorted(table.resamples)


def test_leave_one_out():
    once = TUNED[TUNED["Resample"].str.endswith("Rep1")]
    for content in (once.drop(columns="Resample"), once.assign(Resample="Fold" + once["rowIndex"].astype(str))):
        table = read(content)
        assert len(table.items) == 300 and not table.resamples and "k = 25" in said(table)


def test_a_bootstraps_apparent_fit_is_left_out():
    final = TUNED[TUNED["k"] == 25]
    apparent = final.drop_duplicates("rowIndex").assign(Resample="AllData", pred=lambda rows: rows["obs"])
    assert accuracy(read(pd.concat([apparent, final]))) == accuracy(read(final))


def test_repeats_that_no_column_explains_are_refused():
    with pytest.raises(InputError, match="more than one row with the id"):
        read(TUNED.drop(columns="k"))


def test_a_plain_column_of_folds():
    written = predictions_table(60).assign(fold=np.arange(60) % 12)
    table = read(written)
    assert list(table.resamples) == [str(fold) for fold in range(12)]
    assert table.answers.ids.tolist() == written["id"].tolist()
    assert table.resamples["1"].ids.tolist() == written["id"][1::12].tolist()
    with pytest.raises(InputError, match="different true labels"):
        read(written.assign(id=np.arange(60) // 12))
