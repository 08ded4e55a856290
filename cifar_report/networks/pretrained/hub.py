"""Finds pretrained weights: in a folder that the user names, or on huggingface.co. Needs the `transfer` extra."""

import hashlib
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cifar_report.errors import InputError, RunError

REPOSITORIES = {"inception": "timm/inception_v3.tv_in1k", "dinov2": "facebook/dinov2-small"}
_WEIGHTS = "model.safetensors"  # plain arrays: unlike PyTorch's own files, it can hold no code
_IMAGENET_NAMES = "microsoft/resnet-50"  # timm's repository does not list the classes


def weights_file(backbone: str, folder: str | Path | None) -> Path:
    if not (find_spec("huggingface_hub") and find_spec("safetensors")):
        raise InputError(
            "Pretrained networks need the transfer extra. In the project's folder, run: pip install '.[transfer]'"
        )
    if folder is None:
        return _download(REPOSITORIES[backbone], _WEIGHTS)
    path = Path(folder) if Path(folder).is_file() else Path(folder, _WEIGHTS)
    if not path.is_file():
        raise InputError(f"There is no {path}. Give --weights a folder with that file of {REPOSITORIES[backbone]}.")
    return path


def read_weights(path: Path) -> dict[str, Any]:
    import safetensors.numpy

    try:
        return safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{path} cannot be read ({error}). Download it again.") from error


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def imagenet_classes() -> list[str]:
    listed = json.loads(_download(_IMAGENET_NAMES, "config.json").read_bytes())["id2label"]
    names = [listed[str(index)].partition(",")[0] for index in range(len(listed))]
    return [name if names.count(name) == 1 else f"{name} ({index})" for index, name in enumerate(names)]


def _download(repository: str, file: str) -> Path:
    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, file))
    except Exception as error:  # the library passes on the errors of whichever HTTP client it uses
        raise RunError(
            f"Could not download {file} of {repository} from huggingface.co ({type(error).__name__}). "
            "Try again when online, or name a folder that has the weights with --weights."
        ) from error
