"""Loads predictions or true labels as they come: a text table, an .npy file, a DataFrame, an array or a list."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import class_list, plain
from cifar_report.predictions.scores import check_score_count
from cifar_report.predictions.sheet import Sheet
from cifar_report.progress import Notice
from cifar_report.tables.decoding import read_text
from cifar_report.tables.reading import Column, check_rows, read_table

RowTest = Callable[[list[str]], bool]

_ARRAY_FORMATS = (".pt", ".pth", ".pkl", ".pickle", ".npz")
_WAYS_OUT = {
    **dict.fromkeys((".rds", ".rdata", ".rda"), "Save the data frame with write.csv."),
    **dict.fromkeys((".json", ".jsonl"), "Save a CSV with the columns actual and predicted."),
}
_OUR_HEADER = b'"id","actual","predicted"'


def load_sheet(
    source: Any,
    name: str,
    *,
    is_header: RowTest,
    is_data: RowTest,
    classes: Collection[str] = (),
    encoding: str | None = None,
) -> Sheet:
    """Load a source without yet asking what its columns mean.

    `name` stands for a source in memory in messages. The other arguments are those of `read_table`.
    """
    if isinstance(source, pd.DataFrame | Mapping):
        return _from_frame(source, name)
    if isinstance(source, pd.Series | pd.Categorical):
        return _from_series(pd.Series(source), name)
    if not isinstance(source, Path):
        return _from_array(_as_array(source, name), name)
    _refuse_other_formats(source)
    if source.suffix.lower() == ".npy":
        return _from_array(_map_array(source), source.name)
    columns, notices = read_table(source, is_header, is_data, classes, encoding)
    if not is_header([column.name for column in columns]) and any(map(_holds_its_name, columns)):
        columns, notices = read_table(source, is_header, lambda _: True, classes, encoding)
    with source.open("rb") as file:
        is_ours = file.read(len(_OUR_HEADER)) == _OUR_HEADER
    return Sheet(source.name, columns, np.arange(len(columns[0].cells)), notices, is_ours=is_ours)


def read_classes(given: Any, encoding: str | None = None) -> tuple[list[str], list[Notice]]:
    """The classes in a list, in a file with a name on each line, or in a text with commas between them."""
    notices: list[Notice] = []
    if isinstance(given, str | Path):
        text = str(given)
        if "," not in text or is_file(given):
            text, notices = read_text(Path(given), encoding)
        lines = [line for line in text.splitlines() if line.strip()]
        given = [name.strip().strip('"') for name in (lines[0].split(",") if len(lines) == 1 else lines)]
    classes = class_list(str(plain(name)) for name in given if str(name))
    if len(classes) < 2:
        raise InputError(f"{option('classes')} must name at least two classes, one a line.")
    return classes, notices


def is_file(name: Any) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # too long to be a path
        return False


def _holds_its_name(column: Column) -> bool:
    """Then its name is a label, in a first row that is no header."""
    return bool(column.name) and not column.name.isdigit() and column.name in column.cells[:200].to_pylist()


def _refuse_other_formats(path: Path) -> None:
    way_out = _WAYS_OUT.get(path.suffix.lower())
    if path.suffix.lower() in _ARRAY_FORMATS:
        way_out = f"Save the scores and the labels with numpy.save, and name the second file with {option('truth')}."
    if way_out:
        raise InputError(f"{path} is not a text table or an .npy file. {way_out}")


def _from_frame(table: Any, name: str) -> Sheet:
    try:
        frame = pd.DataFrame(table)
    except ValueError as error:
        raise InputError(f"Cannot make a table of {name} ({error}). Give columns of one length.") from error
    if frame.empty:
        raise InputError(f"There are no rows in {name}. Give one for each item.")
    if frame.shape[1] == 1 and frame.columns[0] == 0:
        return _from_series(frame[0], name)
    check_rows(len(frame), name)
    columns = [_column(str(heading), values) for heading, values in frame.items()]
    is_ours = list(frame.columns[:3]) == ["id", "actual", "predicted"] and columns[1].levels is not None
    return Sheet(name, [*_index_columns(frame.index), *columns], np.arange(len(frame)), is_ours=is_ours)


def _from_series(values: pd.Series, name: str) -> Sheet:
    if values.empty:
        raise InputError(f"There are no rows in {name}. Give one for each item.")
    if values.dtype == object and np.ndim(values.iloc[0]):
        sheet = _from_array(_as_array(values.tolist(), name), name)
    else:
        check_rows(len(values), name)
        sheet = Sheet(name, [_column("", values)], np.arange(len(values)), is_series=True)
    sheet.columns += _index_columns(values.index)
    return sheet


def _index_columns(index: pd.Index) -> list[Column]:
    if index.nlevels > 1:
        return [_column(str(name or "index"), values) for name, values in index.to_frame().items()]
    if index.name is None and index.equals(pd.RangeIndex(len(index))):
        return []
    return [_column(str(index.name or "index"), index.to_series())]


def _column(name: str, values: pd.Series) -> Column:
    if pd.api.types.is_any_real_numeric_dtype(values.dtype):
        numbers = values.astype(np.float32) if values.dtype == np.float16 else values
        return Column(name, pa.array(numbers.to_numpy(), from_pandas=True))
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, distinct = values.cat.codes.to_numpy(), values.cat.categories
    else:
        try:
            codes, distinct = pd.factorize(values)
        except TypeError:  # a list in each cell
            codes, distinct = pd.factorize(values.map(_as_text, na_action="ignore"))
    texts = [_as_text(value) for value in distinct.tolist()]
    cells = pa.array(texts, pa.large_string()).take(pa.array(codes, mask=codes < 0))
    return Column(name, cells, texts if isinstance(values.dtype, pd.CategoricalDtype) else None)


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple):
        return str([plain(part) if isinstance(part, np.generic) else part for part in value])
    text = str(plain(value.tolist() if hasattr(value, "tolist") else value))
    return text.encode(errors="replace").decode()  # a file's name may hold bytes that are no UTF-8


def _as_array(values: Any, name: str) -> NDArray[Any]:
    if isinstance(values, list | tuple) and values and np.ndim(values[0]) == 0:
        return np.fromiter(values, object, len(values))  # or NumPy would make text of a NaN among names
    try:
        return np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    except (ValueError, TypeError, RuntimeError) as error:  # the last two are PyTorch's
        raise InputError(f"Cannot make an array of {name} ({error}). Give a label or a row for each item.") from error


def _from_array(array: NDArray[Any], name: str) -> Sheet:
    if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "biufUSO":
        raise InputError(f"{name} holds {array.dtype} of shape {array.shape}. Give a label or a row for each item.")
    check_rows(len(array), name)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.size == len(array):
        return _from_series(pd.Series(array.reshape(-1)).infer_objects(), name)
    check_score_count(*array.shape)
    try:
        matrix = np.array(array, np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} holds rows of {array.dtype}. Give labels, or a row of scores for each.") from error
    return Sheet(name, [], np.arange(len(matrix)), matrix=matrix)


def _map_array(path: Path) -> NDArray[Any]:
    """Mapped, so that its size is known before it is read."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from error
    except Exception as error:  # NumPy parses the header with Python's tokenizer, which has errors of its own
        raise InputError(
            f"{path} is no .npy file of plain numbers or text ({error}). Save it with numpy.save."
        ) from error
