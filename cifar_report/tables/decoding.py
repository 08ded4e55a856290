"""Reads a file as text, and says so where its encoding was a guess."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.progress import Notice
from cifar_report.text import quote

MAX_FILE_BYTES = 2 * 2**30

_SAMPLE_BYTES = 2**20
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or zip file",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"PAR1": "Parquet",
    b"\x1f\x8b": "compressed",
}
# What Excel and R on Windows write. A few class names are too little to choose among more.
_CODE_PAGES = (*(f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 874, 932, 949)), "gb18030", "big5")
_WESTERN_LEAD = 1.2  # near-ties go to the commonest code page; benchmarks/encodings_guessed.py measures the effect


class Text(NamedTuple):
    text: str
    notices: list[Notice]


def read_text(path: Path, encoding: str | None = None) -> Text:
    """Read a whole file as text.

    Parameters
    ----------
    path : Path
    encoding : str, optional
        Any name that Python knows. By default UTF-8, or UTF-16 with its mark; failing those, a guess.

    Returns
    -------
    Text
        The `text`, and `notices` for the user, which show a guess with the words that it gave.
    """
    content = _read_bytes(path)
    if encoding is not None:
        return Text(_decode(content, encoding, path), [])
    has_utf16_mark = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return Text(_checked(content.decode("utf-16" if has_utf16_mark else "utf-8"), path), [])
    except UnicodeDecodeError as error:
        words = _words_beyond_ascii(content, error.start)
    guess = _guess_encoding(b" ".join(words))
    text = _decode(content, guess, path)
    examples = quote((word.decode(guess, "replace") for word in words), 5)
    notice = Notice(
        f"{path.name} is not UTF-8. It was read as {guess}, which gives {examples}. "
        f"If that is wrong, name its encoding with {option('encoding')}."
    )
    return Text(text, [notice])


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of 2 GB. Save scores as .npy, or use fewer rows.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from error
    if other := next((name for start, name in _OTHER_FORMATS.items() if content.startswith(start)), None):
        raise InputError(f"{path} is {other}. Save it as CSV in UTF-8.")
    return content


def _words_beyond_ascii(content: bytes, position: int) -> list[bytes]:
    """Each once, from the line at `position` on. A label that repeats in every row would drown the evidence."""
    start = content.rfind(b"\n", 0, position) + 1
    words = re.split(rb'[\s,;"/]+', content[start : position + _SAMPLE_BYTES])
    return [word for word in dict.fromkeys(words) if not word.isascii()]


def _guess_encoding(sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CODE_PAGES, compat_names=False)
    best = max(guesses, key=lambda guess: guess["confidence"] * (_WESTERN_LEAD if guess["encoding"] == "cp1252" else 1))
    return best["encoding"] or "utf-8"  # none fits, which decoding then reports


def _decode(content: bytes, encoding: str, path: Path) -> str:
    try:
        text = content.decode(encoding)
    except UnicodeError as error:  # replacing the odd bytes could make one class of two
        raise InputError(
            f"{path} is not text in {encoding}. Save it as CSV in UTF-8, "
            f"or name its encoding with {option('encoding')}."
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{option('encoding', encoding)} is no known encoding. Use a name such as utf-8, cp1251, gbk or shift_jis."
        ) from error
    return _checked(text, path)


def _checked(text: str, path: Path) -> str:
    text = text.removeprefix("\ufeff")
    if "\0" in text[:_SAMPLE_BYTES]:
        raise InputError(
            f"{path} is not text in a known encoding. Save it as CSV in UTF-8, "
            f"or name its encoding, as in {option('encoding', 'utf-16-le')}."
        )
    if not text or text.isspace():
        raise InputError(f"{path} is empty. Check that it was saved.")
    return text
