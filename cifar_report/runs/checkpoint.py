"""The state of an unfinished run, in one file that is replaced atomically after each epoch."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.runs.folder import CHECKPOINT, RunFolder

_ARRAY_LISTS = ("variables", "best_weights", "per_image")


@dataclass
class Snapshot:
    """Training as it stood at the end of an epoch."""

    history: list[dict[str, float]] = field(default_factory=list)
    last_epoch: int | None = None
    variables: list[NDArray[Any]] = field(default_factory=list)
    best_weights: list[NDArray[Any]] = field(default_factory=list)
    per_image: list[NDArray[Any]] = field(default_factory=list)


@dataclass
class Checkpoint:
    options: dict[str, Any]  # as the user gave them, so that --resume needs no others
    settings: dict[str, Any]  # what they came to, which a resumed run must match
    fingerprint: str
    snapshot: Snapshot = field(default_factory=Snapshot)


def save_checkpoint(checkpoint: Checkpoint, folder: RunFolder) -> None:
    snapshot = vars(checkpoint.snapshot)
    arrays = {f"{name}_{index}": array for name in _ARRAY_LISTS for index, array in enumerate(snapshot[name])}
    plain = {**vars(checkpoint), "snapshot": {k: v for k, v in snapshot.items() if k not in _ARRAY_LISTS}}
    np.savez(folder.staging / CHECKPOINT, description=np.frombuffer(msgspec.json.encode(plain), np.uint8), **arrays)
    folder.move_in(CHECKPOINT)


def load_checkpoint(folder: RunFolder) -> Checkpoint | None:
    if not folder.checkpoint.exists():
        return None
    try:
        with np.load(folder.checkpoint, allow_pickle=False) as stored:
            plain = msgspec.json.decode(stored["description"].tobytes())
            arrays: dict[str, Any] = {
                name: [stored[key] for key in stored if key.startswith(name)] for name in _ARRAY_LISTS
            }
        return Checkpoint(**{**plain, "snapshot": Snapshot(**plain["snapshot"], **arrays)})
    except Exception as error:  # damaged bytes fail in many ways, within zipfile and NumPy
        raise InputError(
            f"{folder.checkpoint} is damaged. Pass --overwrite in place of --resume to start again."
        ) from error
