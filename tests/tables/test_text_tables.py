from pathlib import Path

import pytest

from cifar_report import InputError
from cifar_report.tables.decoding import read_text
from cifar_report.tables.reading import read_table

FILE = Path("table.csv")


def cells(text):
    FILE.write_bytes(text.encode())
    table = read_table(FILE, lambda row: "label" in row, lambda row: True)
    return [column.texts().to_pylist() for column in table.columns]


@pytest.mark.parametrize(
    ("encoding", "first", "second"),
    [
        ("cp1251", "кошка", "собака"),
        ("cp1250", "żółw", "łoś"),
        ("gbk", "飞机", "汽车"),
        ("shift_jis", "猫", "犬"),
        ("cp1252", "café", "Vögel"),
        ("cp1252", "bénin", "œuf"),
        ("cp1252", "£5", "10°C"),
    ],
)
def test_a_guessed_encoding_is_shown_with_the_names_that_it_gave(encoding, first, second):
    text = "actual,predicted\n" + "a,b\n" * 100_000 + f"{first},{first}\n{second},{first}\n" * 10
    FILE.write_bytes(text.encode(encoding))
    decoded, (notice,) = read_text(FILE)
    assert decoded == text
    assert all(part in notice.text for part in (repr(first), repr(second), "encoding="))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_no_guess(encoding):
    FILE.write_bytes("Ã©,кошка".encode(encoding))
    assert read_text(FILE) == ("Ã©,кошка", [])


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-16-le"])
def test_a_named_encoding_overrides_the_guess(encoding):
    FILE.write_bytes("a,кошка".encode(encoding))
    assert read_text(FILE, encoding) == ("a,кошка", [])


@pytest.mark.parametrize(
    ("encoding", "message"), [("klingon", "no known encoding"), ("hex", "no known encoding"), ("utf-8", "not text in")]
)
def test_a_wrong_encoding_is_refused(encoding, message):
    FILE.write_bytes("кошка".encode("cp1251"))
    with pytest.raises(InputError, match=message):
        read_text(FILE, encoding)


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg  1.0    mono\nb.jpg  0.333  poly\nc.jpg  0.0    mono\n",
        "a.jpg 1.0 mono \r\nb.jpg 0.333 poly  \r\nc.jpg 0.0 mono \r\n",
        " path label type\na.jpg   1.0 mono\nb.jpg 0.333 poly\nc.jpg   0.0 mono\n",
    ],
)
def test_columns_lined_up_with_spaces(text):
    assert cells(text) == [["a.jpg", "b.jpg", "c.jpg"], ["1.0", "0.333", "0.0"], ["mono", "poly", "mono"]]


def test_spaces_within_quotes_and_around_an_empty_cell_are_no_padding():
    assert cells('"a  b.jpg"  1\nc.jpg       2\n') == [["a  b.jpg", "c.jpg"], ["1", "2"]]
    assert cells("a 1 x\nb  y\nc 3 z\n")[1] == ["1", None, "3"]


def test_the_solar_cells_labels_as_published(shared):
    columns = cells((shared / "photo-sets" / "solar-cells" / "labels.csv").read_text(encoding="utf-8"))
    assert [len(set(column)) for column in columns] == [2624, 4, 2]
