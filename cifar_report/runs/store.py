"""Writes a `Run` to its folder and reads it back. No file here holds code or pickles."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from cifar_report.errors import InputError
from cifar_report.runs.folder import CHECKPOINT, RUN, RunFolder
from cifar_report.runs.schema import FORMAT_VERSION, Images, Predictions, Run, RunInfo
from cifar_report.tables.writing import write_table


def save_run(run: Run, folder: RunFolder) -> None:
    """Add the run to what is already staged, such as its model, and move it all into place."""
    staging = folder.staging
    (staging / "metrics.json").write_bytes(to_json(run.metrics))
    write_table(run.predictions, staging / "predictions.csv")
    np.savez(staging / "predictions.npz", **_pack("test", run.test), **_pack("validation", run.validation))
    if run.history is not None:
        run.history.to_csv(staging / "history.csv", index=False)
    if run.images is not None:
        np.savez(staging / "images.npz", **_arrays(run.images))
    run.info.files = sorted([*folder.staged_files(), RUN.listing])
    (staging / RUN.listing).write_bytes(to_json(run.info))
    folder.replace_all()


def save_report(run: Run, files: Mapping[str, bytes], folder: RunFolder) -> None:
    """Write the report and its figures, list them in run.json, and remove those of ours that it no longer has."""
    # A user's own file under figures/ stays, even if it has the name of one of ours.
    ours = {
        name: content
        for name, content in files.items()
        if name in run.info.files or not (folder.path / name).exists() or name == run.report_path.name
    }
    _stage(ours, folder)
    stale = {name for name in folder.replaceable if name.startswith("figures/") and name not in ours}
    stale |= {"images.npz"}.intersection(folder.replaceable) if run.images is None else set()
    for name in stale:
        (folder.path / name).unlink()
    listed = sorted({*run.info.files, *ours} - stale)
    if listed != run.info.files:
        stored = msgspec.json.decode((folder.path / RUN.listing).read_bytes())
        run.info.files = listed
        _stage({RUN.listing: to_json(stored | {"files": listed})}, folder)
        folder.move_in(RUN.listing)
    for name in ours:
        folder.move_in(name)


def save_files(files: Mapping[str, bytes], index: dict[str, Any], folder: RunFolder) -> None:
    """Fill a folder that is not a run's."""
    _stage(
        {**files, folder.layout.listing: to_json({**index, "files": sorted([*files, folder.layout.listing])})},
        folder,
    )
    folder.replace_all()


def load_run(path: str | os.PathLike[str]) -> Run:
    """Read a run folder. It needs neither TensorFlow nor the data set."""
    folder = Path(path)
    info = load_info(folder)
    with _reading(folder):
        return _read(folder, info)


def load_runs(runs: Sequence[str | os.PathLike[str] | Run]) -> list[Run]:
    if isinstance(runs, str | os.PathLike | Run):
        raise InputError("Give a list of runs or of their folders.")
    return [run if isinstance(run, Run) else load_run(run) for run in runs]


def load_info(folder: Path) -> RunInfo:
    if not (folder / RUN.listing).is_file():
        way_out = "Name a folder that run, evaluate or ensemble wrote."
        if (folder / CHECKPOINT).exists():
            way_out = f"Finish it with: cifar-report run --resume --out {folder}"
        raise InputError(f"{folder} holds no finished run: it has no {RUN.listing}. {way_out}")
    with _reading(folder):
        stored = msgspec.json.decode((folder / RUN.listing).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"A newer cifar-report wrote {folder}. Upgrade the package to open it.")
        return msgspec.convert(stored, RunInfo)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # damaged bytes fail in many ways, within zipfile, NumPy and pandas
        raise InputError(f"The run in {folder} is damaged ({error}). Restore it or run it again.") from error


def _stage(files: Mapping[str, bytes], folder: RunFolder) -> None:
    for name, content in files.items():
        (folder.staging / name).parent.mkdir(exist_ok=True)
        (folder.staging / name).write_bytes(content)


def to_json(content: object) -> bytes:
    """Strict JSON: undefined numbers become null."""
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def _read(folder: Path, info: RunInfo) -> Run:
    with np.load(folder / "predictions.npz", allow_pickle=False) as arrays:
        test = _unpack("test", arrays, len(info.classes))
        validation = _unpack("validation", arrays, len(info.classes)) if "validation_ids" in arrays else None
    metrics = msgspec.json.decode((folder / "metrics.json").read_bytes(), type=dict[str, Any])
    run = Run(folder, info, test, metrics, validation)
    if "history.csv" in info.files:
        run.history = pd.read_csv(folder / "history.csv")
    # People delete the thumbnails before they pass a run on.
    if "images.npz" in info.files and (folder / "images.npz").exists():
        with np.load(folder / "images.npz", allow_pickle=False) as arrays:
            run.images = Images(**arrays)
    return run


def _arrays(record: Images | Predictions) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if value is not None}


def _pack(split: str, predictions: Predictions | None) -> dict[str, Any]:
    if predictions is None:
        return {}
    # As JSON text, since NumPy would pad every id to the length of the longest.
    ids = np.frombuffer(msgspec.json.encode(predictions.ids.tolist()), np.uint8)
    return {f"{split}_{name}": array for name, array in {**_arrays(predictions), "ids": ids}.items()}


def _unpack(split: str, arrays: Mapping[str, Any], class_count: int) -> Predictions:
    ids = np.array(msgspec.json.decode(arrays[f"{split}_ids"].tobytes(), type=list[str]), dtype=object)
    actual, predicted = arrays[f"{split}_actual"], arrays[f"{split}_predicted"]
    probabilities = arrays.get(f"{split}_probabilities")
    labels_fit = all(
        labels.shape == ids.shape and labels.dtype.kind in "iu" and 0 <= labels.min() <= labels.max() < class_count
        for labels in (actual, predicted)
    )
    if not labels_fit or (probabilities is not None and probabilities.shape != (len(ids), class_count)):
        raise ValueError("predictions.npz does not match run.json")
    return Predictions(ids, actual, predicted, probabilities)
