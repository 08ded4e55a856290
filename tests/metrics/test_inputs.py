import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as sklearn_metrics

from cifar_report.metrics import ConfusionMatrix, confusion_matrix

TRUTH, GUESS = np.array([0, 1, 2, 2, 1, 0, 2]), np.array([0, 2, 2, 2, 1, 1, 0])
TABLE = sklearn_metrics.confusion_matrix(TRUTH, GUESS).T.tolist()
NAMES = np.array(["ant", "bee", "cat"])


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        pd.Series,
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: y.astype(np.uint8)[:, None],
        lambda y: y.astype(np.uint64),
        lambda y: y.astype(float),
        lambda y: y * 10**12 - 5,
        lambda y: np.eye(3)[y],
        lambda y: np.eye(3)[y] * 0.7 + 0.1,
        lambda y: sparse.csr_matrix(np.eye(3)[y]),
        lambda y: NAMES[y],
        lambda y: NAMES[y].tolist(),
        lambda y: NAMES[y].astype("S"),
        lambda y: pd.Series(NAMES[y]),
        lambda y: pd.Series(NAMES[y], dtype="category"),
        lambda y: pd.DataFrame(np.eye(3)[y], columns=NAMES),
    ],
)
def test_every_form_of_labels_gives_the_same_table(form):
    assert confusion_matrix(form(TRUTH), form(GUESS)).counts.tolist() == TABLE


def test_classes_match_by_name_and_keep_the_order_of_the_reference():
    matrix = confusion_matrix(pd.Categorical(NAMES[TRUTH], NAMES[::-1]), pd.DataFrame(np.eye(3)[GUESS], columns=NAMES))
    assert matrix.labels == ["cat", "bee", "ant"]
    assert matrix.table.loc[NAMES, NAMES].to_numpy().tolist() == TABLE


def test_booleans_match_zeros_and_ones():
    assert confusion_matrix([0, 1, 1], np.array([0.2, 0.9, 0.4]) > 0.5).counts.tolist() == [[1, 1], [0, 1]]


def test_text_sorts_as_in_r():
    labels = ["_x", "😀", "10", "2", "a", "A", "a b", "a_b", "ab", "b", "B", "é", "Éa", "eb", "猫"]
    assert confusion_matrix(labels[::-1], labels[::-1]).labels == labels


def test_missing_pairs_are_dropped_with_a_count():
    with pytest.warns(UserWarning, match="Dropped 2 of 4"):
        assert confusion_matrix([0, 1, np.nan, 1], [0, 1, 1, None]).n == 2


@pytest.mark.parametrize(
    ("truth", "guess", "options", "message"),
    [
        ([1, 2], ["1", "2"], {}, "can never match"),
        ([1, "a"], [1, 1], {}, "mixes"),
        ([0, 1], [0.2, 0.9], {}, "scores"),
        (["a", "b"], ["a", "z"], {"labels": ["a", "b"]}, "'z'"),
        (["a", "b"], np.eye(2), {}, "labels="),
        ([1, 2], np.eye(2), {}, "labels="),
        ([0, 1], [[1, 1], [0, 1]], {}, "several classes"),
        ([0, 1], [0, 1], {"prevalence": 1.2}, "between 0 and 1"),
        ([0, 1], [0, 1], {"labels": [0, 1, 1]}, "repeats"),
        (np.arange(9000), np.arange(9000), {}, "limit"),
        ([], [], {}, "two classes"),
    ],
)
def test_mistakes_are_named(truth, guess, options, message):
    with pytest.raises(ValueError, match=message):
        confusion_matrix(truth, guess, **options)


def test_from_counts_needs_to_know_the_rows():
    assert ConfusionMatrix.from_counts(np.transpose(TABLE), NAMES, rows="actual").counts.tolist() == TABLE
    with pytest.raises(TypeError):
        ConfusionMatrix.from_counts(TABLE, NAMES)


def test_notebook_view_escapes_labels():
    html = confusion_matrix(["<b>", "x"], ["<b>", "x"])._repr_html_()
    assert "&lt;b&gt;" in html and "<b>" not in html


pairs = st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from("abcde")), max_size=30)


@given(pairs, pairs)
def test_batches_add_up_to_the_whole(first, second):
    first, second = [*first, ("a", "a"), ("b", "b")], [*second, ("d", "d"), ("e", "e")]
    total = sum(confusion_matrix(*zip(*batch, strict=True)) for batch in (first, second))
    pd.testing.assert_frame_equal(total.table, confusion_matrix(*zip(*first + second, strict=True)).table)
