from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cifar_report import InputError
from cifar_report.predictions.reader import read_predictions
from tests.made_up import predictions_table
from tests.predictions import tricky_exports
from tests.predictions.reading import accuracy, read, said

TABLE = predictions_table(90)
RIGHT = (TABLE["actual"] == TABLE["predicted"]).mean()
TRUTH, ANSWERS = TABLE[["id", "actual"]], TABLE[["id", "predicted"]]
SHUFFLED = TABLE.sample(frac=1, random_state=0)
SCORES = TABLE.iloc[:, 3:].to_numpy()


@pytest.mark.parametrize("name", ["submission.csv", "two_swapped.csv", "kaggle.csv"])
def test_a_truth_file_is_joined_by_id(name):
    tricky_exports.truth_file_other_order()
    table = read(Path(name), "solution.csv")
    assert (accuracy(table), len(table.items), table.has_ids) == (1, 30, True)


@pytest.mark.parametrize(
    ("answers", "truth"),
    [
        (ANSWERS.assign(id="C:\\test\\" + TABLE["id"] + ".jpg"), TRUTH),
        (ANSWERS.set_axis(["PassengerId", "Survived"], axis=1), TRUTH.set_axis(["PassengerId", "Survived"], axis=1)),
        (ANSWERS.set_axis(["key", "kind"], axis=1), TRUTH.set_axis(["key", "kind"], axis=1).assign(Usage="Public")),
        (ANSWERS.set_axis(["sample", "label"], axis=1), TRUTH),
        (ANSWERS.to_csv(index=False, header=False), TRUTH),
        (ANSWERS.assign(id=np.arange(90.0)), TRUTH.assign(id=np.arange(90))),
        (ANSWERS.rename(columns={"id": "filename"}), TRUTH.rename(columns={"id": "image_id"})),
        (TABLE.drop(columns=["actual", "predicted"]), pd.get_dummies(TRUTH, columns=["actual"])),
    ],
)
def test_ids_under_other_names_and_in_other_forms(answers, truth):
    assert accuracy(read(answers, truth[::-1])) == RIGHT


def test_a_truth_file_without_a_header():
    SHUFFLED[["id", "actual"]].to_csv("truth.txt", sep=" ", header=False, index=False)
    assert accuracy(read(ANSWERS, "truth.txt")) == RIGHT


def test_one_hot_truth():
    tricky_exports.one_hot_truth()
    assert accuracy(read(Path("scores.csv"), "truth.csv")) == 0.9
    with pytest.raises(InputError, match="several classes"):
        read(Path("scores.csv"), pd.read_csv("truth.csv").assign(cat=1))


def test_what_does_not_match_is_named():
    with pytest.raises(InputError, match=r"only table.csv has 1 \('0'\); only truth.csv has 1 \('90'\)"):
        read(ANSWERS.assign(id=range(90)), TRUTH.assign(id=range(1, 91)))
    table = read(ANSWERS[2:], TRUTH.assign(site="north"))
    assert (len(table.items), len(table.answers.ids)) == (90, 88)
    assert "'item0', 'item1'" in said(table, warnings=True)
    assert set(table.items["split"]) == {"test"} and set(table.items["site"]) == {"north"}
    assert "'item0', 'item1'" in said(read(ANSWERS, TRUTH[2:]), warnings=True)


def test_training_items_in_the_truth_file_need_no_prediction():
    table = read(ANSWERS[60:], TRUTH.assign(split=["train"] * 60 + ["val"] * 30))
    assert len(table.items) == 30 and not said(table, warnings=True)


def test_a_repeated_id_is_named():
    tricky_exports.one_id_twice()
    for content in (Path("a.csv"), pd.read_csv("b.csv").to_csv()):
        with pytest.raises(InputError, match="more than one row with the id 'i1'"):
            read(content)
    with pytest.raises(InputError, match=r"truth\.csv has more than one row with the id 'item0'"):
        read(ANSWERS, pd.concat([TRUTH, TRUTH[:1]]))


def test_a_repeat_in_what_may_be_the_id_is_named():
    table = read(TABLE.replace("item1", "item0").rename(columns={"id": "fname"}))
    assert not table.has_ids and "'fname' repeats 'item0'" in said(table, warnings=True)


def test_row_numbers_are_no_ids():
    labels = TABLE[["actual", "predicted"]]
    from_r = read(labels.set_axis(range(1, 91)).to_csv())
    assert not from_r.has_ids and from_r.answers.ids[0] == "1"
    assert read(labels[::-1].to_csv()).has_ids
    assert "repeats" in said(read(pd.concat([labels, labels]).to_csv()), warnings=True)
    SHUFFLED["actual"].to_csv("truth.csv")
    with pytest.raises(InputError, match="by those numbers or by order"):
        read(TABLE["predicted"].to_csv(), "truth.csv")


def test_order_is_used_only_while_the_labels_allow_it():
    table = read(TABLE[["predicted"]], TRUTH)
    assert accuracy(table) == RIGHT and "by the order" in said(table) and table.answers.ids[0] == "item0"
    for answers in (
        TABLE[["actual", "predicted"]][::-1],
        SHUFFLED[["actual"]].set_axis(["predicted"], axis=1),
        TABLE[["predicted"]].sort_values("predicted"),
    ):
        with pytest.raises(InputError, match="order"):
            read(answers, TABLE[["actual"]])
    assert "shuffled" in said(read(TABLE[["predicted"]].assign(predicted="cat"), TRUTH), warnings=True)


@pytest.mark.parametrize(
    ("source", "truth"),
    [
        (TABLE, None),
        (TABLE.to_dict("list"), "actual"),
        (TABLE["predicted"].tolist(), TABLE["actual"].tolist()),
        (TABLE["predicted"].to_numpy(str), TABLE["actual"].to_numpy(bytes)),
        (SHUFFLED["predicted"].to_numpy(), SHUFFLED["actual"]),
        (SHUFFLED["predicted"], TABLE["actual"][::-1]),
        (SCORES.astype(np.float32), pd.Categorical(TABLE["actual"])),
        (SCORES.tolist(), pd.get_dummies(TABLE["actual"]).to_numpy()),
        (pd.DataFrame(SCORES), pd.Categorical(TABLE["actual"]).codes),
        (pd.DataFrame({"label": pd.Categorical(TABLE["actual"]).codes, "probs": list(SCORES)}), None),
        (TABLE.drop(columns="actual").set_index("id"), SHUFFLED.set_index("id")["actual"]),
        (TABLE.convert_dtypes(), None),
    ],
)
def test_predictions_in_memory(source, truth):
    assert accuracy(read_predictions(source, truth=truth)) == RIGHT


def test_factors_keep_their_levels():
    levels = ["dog", "bird", "cat"]
    table = TABLE.astype({"actual": pd.CategoricalDtype(levels)})
    assert read_predictions(table).classes == read_predictions(table.iloc[:, :3]).classes == levels
    assert accuracy(read_predictions(SCORES[:, [2, 0, 1]], truth=table["actual"])) == RIGHT
    with pytest.raises(InputError, match="classes="):
        read_predictions(SCORES, truth=table["actual"])


@pytest.mark.parametrize("source", [[], 3, [[0.1, 0.9], [1]], np.zeros((2, 2, 2)), ["a"], pd.DataFrame()])
def test_bad_input_in_memory(source):
    with pytest.raises(InputError):
        read_predictions(source, truth=["a", "b"])
