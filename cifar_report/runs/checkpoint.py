"""The state of an unfinished run, in one file that is replaced atomically after each epoch."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from cifar_report import __version__, disk
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.runs.commit import flush
from cifar_report.runs.folder import CHECKPOINT, OutputFolder
from cifar_report.runs.packing import pack_json, unpack_json
from cifar_report.runs.schema import Settings


@dataclass
class Snapshot:
    """One model's training as it stood at the end of an epoch."""

    history: list[dict[str, Any]] = field(default_factory=list)
    last_epoch: int | None = None
    variables: list[np.ndarray] = field(default_factory=list)
    best_weights: list[np.ndarray] = field(default_factory=list)
    per_image: list[np.ndarray] = field(default_factory=list)


@dataclass
class Explained:
    """Some of one model's mistakes. Rows are those of the job's data."""

    rows: np.ndarray
    neighbours: np.ndarray  # (mistakes, 3): rows of the nearest training images, or -1
    searched: int  # how many training images those were chosen from
    maps: np.ndarray | None = None  # (mistakes, cells, cells)


@dataclass
class FoldResult:
    """What is kept of one model: its probabilities for its fold's items, and what a later model can learn from it."""

    validation: np.ndarray
    test: np.ndarray
    best_epoch: int
    temperature: float
    seconds: float
    held_out: np.ndarray | None = None  # a solved head's for its training items, each without its own group
    explained: Explained | None = None


@dataclass
class Checkpoint:
    options: dict[str, Any]  # as the user gave them, so that resuming needs no others
    settings: Settings  # what they came to, which a resumed run must match
    fingerprint: str
    version: str = __version__
    finished_folds: list[FoldResult] = field(default_factory=list)
    snapshot: Snapshot = field(default_factory=Snapshot)  # of the fold after those
    first_variables: list[np.ndarray] = field(default_factory=list)  # of a user's model, for each fold to start from
    alerts: list[str] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        """Spent on training so far."""
        return sum(fold.seconds for fold in self.finished_folds) + sum(row["seconds"] for row in self.snapshot.history)


def save_checkpoint(checkpoint: Checkpoint, folder: OutputFolder) -> None:
    arrays: list[NDArray[Any]] = []

    def set_aside(array: Any) -> int:
        arrays.append(array)
        return len(arrays) - 1

    description = pack_json(msgspec.to_builtins(checkpoint, enc_hook=set_aside))
    np.savez(folder.staging / CHECKPOINT, *arrays, description=description)
    flush(folder.staging / CHECKPOINT)
    disk.move(folder.staging / CHECKPOINT, folder.checkpoint)


def load_checkpoint(folder: OutputFolder) -> Checkpoint | None:
    if not folder.checkpoint.exists():
        return None
    start_again = f"pass {option('overwrite', True)} in place of {option('resume', True)} to start again."
    try:
        with np.load(folder.checkpoint, allow_pickle=False) as stored:
            description = unpack_json(stored["description"], dict[str, Any])
            version = description.get("version", "0.1.0")
            if version == __version__:
                return msgspec.convert(description, Checkpoint, dec_hook=lambda _, index: stored[f"arr_{index}"])
    except Exception as error:  # damaged bytes fail in many ways, within zipfile and NumPy
        raise InputError(f"{folder.checkpoint} is damaged. Restore it, or {start_again}") from error
    raise InputError(f"cifar-report {version} began this run. Finish it with that version, or {start_again}")
