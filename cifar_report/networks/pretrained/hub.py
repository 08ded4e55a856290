"""Finds pretrained weights: in a folder that the user names, or on huggingface.co."""

import hashlib
import json
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from cifar_report import progress
from cifar_report.errors import InputError, RunError
from cifar_report.keywords import option


class Repository(NamedTuple):
    name: str
    revision: str  # so that a change on the hub never changes a result
    licence: str


REPOSITORIES = {
    "inception": Repository("timm/inception_v3.tv_in1k", "393d84cc85c467d8fbc0dc81a65c04e87a32572c", "Apache-2.0"),
    "dinov2": Repository("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "Apache-2.0"),
}
_WEIGHTS = "model.safetensors"  # plain arrays: unlike PyTorch's own files, it can hold no code
_ANSWER_SECONDS = 5
# timm's repository does not list the classes.
_IMAGENET_NAMES = Repository("microsoft/resnet-50", "34c2154c194f829b11125337b98c8f5f9965ff19", "Apache-2.0")


def weights_file(backbone: str, folder: str | os.PathLike[str] | None) -> Path:
    if folder is None:
        return _download(REPOSITORIES[backbone], _WEIGHTS)
    path = Path(folder) if Path(folder).is_file() else Path(folder, _WEIGHTS)
    if not path.is_file():
        raise InputError(
            f"There is no {path}. Give {option('weights')} a folder with that file of {REPOSITORIES[backbone].name}."
        )
    return path


def read_weights(path: Path) -> dict[str, Any]:
    import safetensors.numpy

    try:
        return safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{path} cannot be read ({error}). Download it again.") from error


@contextmanager
def expecting(backbone: str, path: Path) -> Iterator[None]:
    """Around the code that picks a network's arrays out of a file."""
    try:
        yield
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path} does not hold the weights of {REPOSITORIES[backbone].name}. Check {option('weights')}."
        ) from error


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def imagenet_classes() -> list[str]:
    listed = json.loads(_download(_IMAGENET_NAMES, "config.json").read_bytes())["id2label"]
    names = [listed[str(index)].partition(",")[0] for index in range(len(listed))]
    return [name if names.count(name) == 1 else f"{name} ({index})" for index, name in enumerate(names)]


def _download(repository: Repository, file: str) -> Path:
    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()
    cached = huggingface_hub.try_to_load_from_cache(repository.name, file, revision=repository.revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        _ask_for(huggingface_hub.hf_hub_url(repository.name, file, revision=repository.revision))
        progress.note(f"Downloading {file} of {repository.name} (licence: {repository.licence}) from huggingface.co")
        return Path(huggingface_hub.hf_hub_download(repository.name, file, revision=repository.revision))
    except Exception as error:  # the library passes on the errors of whichever HTTP client it uses
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
        raise RunError(
            f"Could not download {file} of {repository.name} from huggingface.co ({cause}). "
            f"Try again when online, or name a folder that has the weights with {option('weights')}."
        ) from error


def _ask_for(url: str) -> None:
    """Fails within seconds. A download retries for minutes, and a name look-up has no time limit at all."""
    import huggingface_hub

    outcome: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def ask() -> None:
        try:
            huggingface_hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS)
        except Exception as error:
            outcome.put(error)
        else:
            outcome.put(None)

    threading.Thread(target=ask, daemon=True).start()
    try:
        error = outcome.get(timeout=_ANSWER_SECONDS)
    except queue.Empty:
        raise TimeoutError from None
    if error is not None:
        raise error
