from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cifar_report import InputError
from tests.made_up import predictions_table
from tests.predictions import tricky_exports
from tests.predictions.reading import accuracy, read, said

TABLE = predictions_table(90)
LABELS = TABLE[["actual", "predicted"]]
RIGHT = (TABLE["actual"] == TABLE["predicted"]).mean()


def test_counts_expand_to_items():
    tricky_exports.counts_table()
    counts = pd.read_csv("freq.csv")
    for content in (counts, counts.to_csv(), counts.rename(columns={"Freq": "Anzahl"})):
        table = read(content)
        assert (accuracy(table), len(table.items)) == (0.925, 200)
    by_site = read(pd.concat([counts.assign(site="a"), counts.assign(site="b")]))
    assert by_site.items["site"].value_counts().tolist() == [200, 200]
    with pytest.raises(InputError, match="limit is 10,000,000"):
        read(counts.assign(Freq=10**9))
    for cell in ("about 90", "", "0.45"):
        with pytest.raises(InputError, match=f"count items, but has {cell!r}"):
            read(counts.assign(Freq=[cell, 10, 5, 95]))
    assert len(read(counts.drop(index=1).to_csv()).items) == 190
    unanswered = read(counts.assign(Prediction=["cat", None, "cat", "dog"]))
    assert (len(unanswered.items), len(unanswered.answers.ids)) == (200, 190)


def test_a_count_of_something_else_expands_nothing():
    assert len(read(LABELS.assign(count=np.arange(90) % 4)).items) == len(read(TABLE.assign(n=3)).items) == 90


def test_a_confusion_matrix_is_not_three_items():
    with pytest.raises(InputError, match="actual,predicted,count"):
        read(pd.crosstab(TABLE["actual"], TABLE["predicted"]).to_csv())
    assert accuracy(read(LABELS.value_counts().to_csv())) == RIGHT


def test_training_rows_are_left_out():
    tricky_exports.training_rows_mixed_in()
    rows = pd.read_csv("all.csv")
    for content in (
        rows,
        rows.replace({"test": "Valid"}).rename(columns={"split": "origin"}),
        rows.replace({"test": "holdout"}),
        rows.replace({"train": "val"}),
        rows.assign(is_valid=rows["split"] == "test").drop(columns="split"),
    ):
        table = read(content)
        assert (accuracy(table), len(table.items)) == (0.9, 30) and "the other 90" in said(table)
    assert "training items" in said(read(rows[:90]), warnings=True)


def test_a_summary_row():
    tricky_exports.summary_row()
    table = read(Path("sheet.csv"))
    assert (accuracy(table), table.classes) == (0.9, ["bird", "cat", "dog"])


@pytest.mark.parametrize(
    "footer", [",Genauigkeit,93%,,,", "Total,90,84,,,\n,Accuracy,0.93,,,", "Mean,,,0.3,0.3,0.4", ",Correct,84,,,"]
)
def test_other_summaries(footer):
    table = read(TABLE.to_csv(index=False) + footer)
    assert (accuracy(table), len(table.items)) == (RIGHT, 90) and not said(table, warnings=True)


def test_a_class_may_be_called_average():
    assert len(read("actual,predicted\ngood,good\npoor,good\ngood,poor\naverage,good\n").items) == 4


def test_labels_that_mark_an_item_to_ignore():
    tricky_exports.ignore_index()
    for marker in (-100, -1):
        table = read(Path("logits.npy"), np.maximum(np.load("labels.npy"), marker))
        assert (accuracy(table), len(table.classes)) == (25 / 28, 3) and "Dropped 2 of 30" in said(table, warnings=True)
    assert read("actual,predicted\n-1,1\n1,1\n-100,1\n").classes == ["-1", "1"]


def test_an_item_without_a_prediction_stays_an_item():
    table = read(LABELS.assign(predicted=LABELS["predicted"].mask(LABELS.index == 3)))
    assert len(table.items) == 90 and "3" not in table.answers.ids and table.rows[3] == 4


def test_unused_columns_are_named_and_kept_as_text():
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 300))).add_prefix("V")
    table = read(TABLE.assign(patient="007", age=41, group="x").join(features))
    assert table.items.iloc[0, 3:].to_dict() == {"patient": "007", "age": "41", "user_group": "x"}
    assert "Not used in the statistics: 'patient', 'age', 'group', 'V0'" in said(table)


def test_several_models_are_not_pooled():
    with pytest.raises(InputError, match="2 values of 'model'"):
        read(pd.concat([LABELS.assign(model="a"), LABELS.assign(model="b")]))


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [("cp1251", "кошка собака"), ("cp1250", "żółw łoś"), ("gbk", "飞机 汽车"), ("cp1252", "café Vögel")],
)
def test_legacy_encodings(encoding, classes):
    tricky_exports.legacy_encodings()
    guessed, told = (read(Path(f"{encoding}.csv"), encoding=name) for name in (None, encoding))
    assert set(guessed.classes) == set(told.classes) == set(classes.split())
    assert "not UTF-8" in said(guessed) and "not UTF-8" not in said(told)
