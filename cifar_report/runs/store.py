"""Writes a `Run` to its folder and reads it back. No file here holds code or pickles."""

import os
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.runs import commit, migrations, packing
from cifar_report.runs.folder import CHECKPOINT, RUN, OutputFolder, lock_folder
from cifar_report.runs.run import Images, Run
from cifar_report.runs.schema import FORMAT_VERSION, Audit, AuditEntry, RunInfo
from cifar_report.shell import command_line
from cifar_report.tables.writing import write_table

_THUMBNAILS = "images.npz"


def save_run(run: Run, folder: OutputFolder) -> None:
    """Add the run to what is already staged, such as its model, and move it all into place."""
    staging = folder.staging
    (staging / "metrics.json").write_bytes(to_json(run.metrics))
    write_table(run.items, staging / "items.csv")
    write_table(run.predictions, staging / "predictions.csv")
    np.savez(
        staging / "predictions.npz",
        **packing.pack_items(run.items),
        **packing.pack_predictions("test", run.test),
        **packing.pack_predictions("validation", run.validation),
        **packing.pack_resamples(run.resamples),
    )
    if run.info.audit is not None:
        write_table(audit_table(run.info.audit), staging / "audit.csv")
    if run.history is not None:
        run.history.to_csv(staging / "history.csv", index=False)
    if run.images is not None:
        np.savez(staging / _THUMBNAILS, **packing.arrays_of(run.images))
    run.info.files = sorted([*folder.staged_files(), RUN.listing])
    stored = msgspec.to_builtins(run.info) | {"settings": run.info.settings.given()}
    folder.stage({RUN.listing: to_json(stored)})
    folder.replace_all()


def audit_table(audit: Audit) -> pd.DataFrame:
    table = pd.DataFrame(map(vars, audit.entries), columns=[field.name for field in fields(AuditEntry)])
    return table.astype({"score": float})


def save_report(run: Run, contents: Mapping[str, bytes], folder: OutputFolder) -> None:
    """Write the report and its figures, list them in run.json, and remove those of ours that it no longer has."""
    # A user's own file under figures/ stays, even if it has the name of one of ours.
    written = {
        name: content
        for name, content in contents.items()
        if name in run.info.files or not (folder.path / name).exists() or name == RUN.page
    }
    stale = {name for name in folder.ours if name.startswith("figures/") and name not in written}
    if run.images is None and _THUMBNAILS in folder.ours:
        stale.add(_THUMBNAILS)
    folder.stage(written)
    listed = sorted({*run.info.files, *written} - stale)
    if listed != run.info.files:
        run.info.files = listed
        stored = msgspec.json.decode((folder.path / RUN.listing).read_bytes())
        folder.stage({RUN.listing: to_json(stored | {"files": listed})})
    folder.update(remove=stale)


def save_files(contents: Mapping[str, bytes], index: dict[str, Any], folder: OutputFolder) -> None:
    """Fill a folder that is not a run's."""
    listing = folder.kind.listing
    folder.stage({**contents, listing: to_json({**index, "files": sorted([*contents, listing])})})
    folder.replace_all()


def to_json(content: object) -> bytes:
    """Strict JSON: undefined numbers become null."""
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def load_run(path: str | os.PathLike[str], *, images: bool = True) -> Run:
    """Read a run folder of this or any earlier release. It needs neither TensorFlow nor the data set.

    Parameters
    ----------
    path : str or path
        A folder that `run`, `evaluate` or `ensemble` wrote.
    images : bool, default True
        Whether to read its thumbnails too.

    Returns
    -------
    Run

    Examples
    --------
    >>> import cifar_report
    >>> _ = cifar_report.evaluate(["cat", "cat"], truth=["cat", "dog"], out="saved", verbose=False)
    >>> cifar_report.load_run("saved").accuracy
    0.5
    """
    folder = Path(path)
    info = load_info(folder)
    with _reading(folder / "predictions.npz"), np.load(folder / "predictions.npz", allow_pickle=False) as arrays:
        run = _unpack_run(folder, info, arrays)
    with _reading(folder / "metrics.json"):
        run.metrics = msgspec.json.decode((folder / "metrics.json").read_bytes(), type=dict[str, Any])
        if info.format_version == 1:
            migrations.add_limits(run)
    if "history.csv" in info.files:
        with _reading(folder / "history.csv"):
            run.history = pd.read_csv(folder / "history.csv")
    # People delete the thumbnails before they pass a run on.
    if images and _THUMBNAILS in info.files and (folder / _THUMBNAILS).exists():
        way_out = "Delete that file, and the run opens without its pictures."
        with _reading(folder / _THUMBNAILS, way_out), np.load(folder / _THUMBNAILS, allow_pickle=False) as arrays:
            run.images = Images(**arrays)
    return run


def _unpack_run(folder: Path, info: RunInfo, arrays: packing.Arrays) -> Run:
    class_count = len(info.classes)
    test = packing.unpack_predictions("test", arrays, class_count)
    validation = packing.unpack_predictions("validation", arrays, class_count) if "validation_ids" in arrays else None
    if info.format_version == 1:
        items = migrations.items_from_format_1(test, validation, info.classes)
    else:
        items = packing.unpack_items(arrays, info.classes)
    resamples = packing.unpack_resamples(arrays, class_count)
    return Run(folder, info, items, test, validation=validation, resamples=resamples)


def load_runs(runs: Sequence[str | os.PathLike[str] | Run], *, images: bool = True) -> list[Run]:
    if isinstance(runs, str | os.PathLike | Run):
        raise InputError("Give a list of runs or of their folders.")
    return [run if isinstance(run, Run) else load_run(run, images=images) for run in runs]


def load_info(folder: Path) -> RunInfo:
    if commit.is_pending(folder):
        with lock_folder(folder):  # which finishes the change
            pass
    if not (folder / RUN.listing).is_file():
        way_out = "Name a folder that run, evaluate or ensemble wrote."
        if (folder / CHECKPOINT).exists():
            way_out = f"Finish it with: {command_line(['run', '--resume', '--out', folder])}"
        raise InputError(f"{folder} holds no finished run: it has no {RUN.listing}. {way_out}")
    with _reading(folder / RUN.listing):
        stored = msgspec.json.decode((folder / RUN.listing).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"A newer cifar-report wrote {folder}. Upgrade the package to open it.")
        if stored["format_version"] == 1:
            stored = migrations.info_from_format_1(stored)
        return msgspec.convert(stored, RunInfo)


def check_model_file(path: Path) -> None:
    """A model file is a zip archive, whose checksums show any damage."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore it, or train again.")
    with _reading(path), zipfile.ZipFile(path) as archive:
        if member := archive.testzip():
            raise ValueError(f"its {member} fails its checksum")


@contextmanager
def _reading(file: Path, way_out: str | None = None) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # damaged bytes fail in many ways, within zipfile, NumPy and pandas
        # NumPy takes any file that it cannot read for a pickle, and advises loading it unsafely.
        cause = "it is no archive of plain arrays" if "pickle" in str(error) else error
        way_out = way_out or f"Restore it, or make the run again with {option('overwrite', True)}."
        raise InputError(f"{file} is damaged ({cause}). {way_out}") from error
