import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cifar_report import InputError
from cifar_report.predictions.reader import read_predictions
from cifar_report.tables import reading
from tests.made_up import predictions_table
from tests.predictions.reading import read

TABLE = predictions_table(40)
CLASSES, SCORES = ["bird", "cat", "dog"], TABLE.iloc[:, 3:].to_numpy()
CODES = pd.Categorical(TABLE["actual"]).codes
CSV = TABLE.to_csv(index=False)


def assert_clean(table, classes=CLASSES):
    order = [table.classes.index(name) for name in classes]
    assert len(table.classes) == 3
    assert np.array_equal(table.answers.actual, np.take(order, CODES))
    assert np.array_equal(table.answers.predicted, np.take(order, SCORES.argmax(axis=1)))
    np.testing.assert_allclose(table.answers.probabilities[:, order], SCORES, atol=1e-6)


def with_scores(names, values=SCORES, truth=TABLE["actual"]):
    return pd.DataFrame(values, columns=names).assign(label=truth)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(),
        TABLE.to_csv(sep="\t", index=False),
        TABLE.to_csv(sep=";", decimal=",", index=False),
        TABLE.iloc[:, ::-1],
        TABLE.drop(columns="predicted"),
        TABLE.rename(columns=str.upper),
        CSV.encode("utf-16"),
        CSV.encode("utf-8-sig").replace(b"\n", b"\r\n"),
        "Results, March\n\n" + CSV.replace("\n", "\n\n") + ",,,,,\n",
        CSV.replace(",", ", "),
        CSV.replace(",cat,", ",Cat,", 1),
        with_scores(CLASSES, np.log(SCORES) + 3),
        with_scores([f"P({name})" for name in CLASSES], SCORES * 100),
        TABLE.assign(loss=0.37, fold=2),
        TABLE.assign(label=TABLE["actual"]),
        TABLE.assign(label=CODES, pred_idx=SCORES.argmax(axis=1)),
        TABLE.rename(columns={"actual": "Species"}),
        TABLE.join(np.log(TABLE.iloc[:, 3:]).add_prefix("logit_")),
        with_scores([f"{name}_prob" for name in CLASSES]),
        TABLE.set_axis(["id", "actual", "predicted", "prob_0", "prob_1", "prob_2"], axis=1),
        pd.get_dummies(TABLE, columns=["actual"], prefix="true"),
    ],
    ids=lambda _: "",
)
def test_files_as_people_save_them(content):
    assert_clean(read(content))


def test_numbers_as_labels():
    assert_clean(read(SCORES, truth=CODES[:, None]), ["0", "1", "2"])
    assert_clean(read(with_scores(["p0", "p1", "p2"], truth=CODES * 1.0)), ["0", "1", "2"])
    assert_clean(read(with_scores(["X1", "X2", "X3"], truth=CODES + 1)), ["1", "2", "3"])
    text = io.StringIO()
    np.savetxt(text, SCORES)
    np.savetxt("truth.txt", CODES)
    assert_clean(read(text.getvalue(), truth="truth.txt"), ["0", "1", "2"])


@pytest.mark.parametrize(
    "printed", [str, lambda row: str(row.tolist()), lambda row: f"tensor({row.tolist()}, device='cuda:0')"]
)
def test_tensors_and_lists_as_python_prints_them(printed):
    table = pd.DataFrame({"label": [f"tensor({code})" for code in CODES], "probs": map(printed, SCORES)})
    assert_clean(read(table), ["0", "1", "2"])
    assert_clean(read(table.assign(pred=SCORES.argmax(axis=1)), classes=CLASSES))


@pytest.mark.parametrize("form", ["{}.0", "tensor({})"])
def test_whole_numbers_in_any_form_are_positions_among_the_classes(form):
    labels = [form.format(code) for code in CODES]
    table = read(pd.DataFrame({"label": labels, "pred": labels}), classes=CLASSES)
    assert table.classes == CLASSES and np.array_equal(table.answers.actual, CODES)


def test_a_list_of_one_score_is_not_that_of_class_0():
    table = pd.DataFrame({"label": [0, 1], "prob": ["[0.2]", "[0.9]"]})
    assert read(table).answers.predicted.tolist() == [0, 1]


@pytest.mark.parametrize(("name", "way_out"), [("logits.pt", "numpy.save"), ("fit.RData", "write.csv")])
def test_another_programs_own_format_names_the_way_out(name, way_out):
    Path(name).write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match=way_out):
        read_predictions(Path(name))


@pytest.mark.parametrize("truth", [CODES + 1, TABLE["actual"].to_numpy(str)], ids=["from-one", "names"])
@pytest.mark.parametrize("in_table", [True, False])
def test_a_doubtful_mapping_asks_for_classes(truth, in_table):
    source = (
        {"content": with_scores(["p0", "p1", "p2"], truth=truth)} if in_table else {"content": SCORES, "truth": truth}
    )
    with pytest.raises(InputError, match="classes="):
        read(**source)
    assert_clean(read(**source, classes=CLASSES))


def test_a_class_absent_from_the_truth():
    with pytest.raises(InputError, match="classes="):
        read(SCORES[CODES > 0], truth=CODES[CODES > 0])
    assert read(with_scores(CLASSES)[CODES > 0]).classes == CLASSES


@pytest.mark.parametrize("scores", [[0.9, 0.2, 0.4], [2.2, -1.4, -0.4]])
def test_one_score_for_two_classes(scores):
    table = pd.DataFrame({"truth": ["ill", "well", "ill"], "score": scores})
    with pytest.raises(InputError, match="positive="):
        read(table)
    assert read(table, positive="ill").answers.predicted.tolist() == [0, 1, 1]
    assert read(table, positive="well").answers.predicted.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.assign(label=TABLE["predicted"]), "'actual', 'label'.*truth="),
        (TABLE.assign(pred=TABLE["actual"]), "predicted="),
        (TABLE.set_axis(["id", "animal", "beast", *CLASSES], axis=1), "'animal'.*truth="),
        (TABLE.join(TABLE.iloc[:, 3:].add_prefix("logit_")), "scores="),
        (TABLE.assign(p_cat=["lots", *SCORES[1:, 1]]), "'lots'"),
        (TABLE.assign(p_cat=[7, *SCORES[1:, 1]]), "item 1 sum"),
        (TABLE.drop(columns="p_dog"), "no score column for 'dog'"),
        ("actual,predicted\nAAB,AAB\nAab,Aab\n", "almost alike"),
        ("actual,predicted\ncat,0\ndog,1\n", "share no class"),
        ("actual,predicted\nunit,3\n1,1\n2,2\n", "'unit'"),
        (CSV + "1,2\n", "row 41"),
        (pd.DataFrame({"actual": range(6000), "predicted": 1}), "limit is 5,000"),
        ("", "empty"),
        ('label,probs\n0,"[0.9, 0.1]"\n1,"[0.3]"\n', "row 2 of 'probs'"),
        (b"PK\x03\x04 a workbook", "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_it_never_guesses(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_too_many_rows(monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 39)
    with pytest.raises(InputError, match="limit is 39"):
        read(CSV)


def test_an_npy_file_cannot_run_code():
    with pytest.raises(InputError, match=r"no \.npy file of plain"):
        read(np.array([{}, {}], object), truth=np.arange(2))
