"""One download, which is tried again from where it broke off."""

from http import HTTPStatus
from pathlib import Path

import requests
import tenacity

from cifar_report import progress

CONNECT_SECONDS = 3
STALL_SECONDS = 20
FIRST_WAIT_SECONDS = 0.5
_ATTEMPTS = 4  # in a row that bring nothing


def resume_download(url: str, partial: Path) -> str | None:
    """Append the rest of the file to `partial`. Returns why that failed, or None."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=tenacity.wait_exponential(multiplier=FIRST_WAIT_SECONDS),
        reraise=True,
    )
    while True:
        size_before = _size(partial)
        try:
            retrying(_get_rest, url, partial)
            return None
        except requests.RequestException as error:
            if _size(partial) <= size_before or not _may_pass(error):
                response = error.response
                return type(error).__name__ if response is None else f"HTTP {response.status_code} {response.reason}"


def _get_rest(url: str, partial: Path) -> None:
    headers = {"Range": f"bytes={_size(partial)}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, STALL_SECONDS)) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing is left
            return
        response.raise_for_status()
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        left = int(response.headers.get("Content-Length", 0))
        with partial.open(mode) as file, progress.bar("Downloading", left) as bar:
            for chunk in response.iter_content(2**16):
                bar.update(file.write(chunk))


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return isinstance(error, requests.ConnectionError | requests.Timeout | requests.exceptions.ChunkedEncodingError)


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
