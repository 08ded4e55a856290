"""Users' text in a message or a terminal: how it is quoted, its width, and what must not pass."""

import os
import re
from collections.abc import Iterable
from itertools import islice

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a class or file name cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match.group())[1:-1], text)


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)


def pad_left(text: str, width: int) -> str:
    return " " * (width - display_width(text)) + text


def pad_right(text: str, width: int) -> str:
    return text + " " * (width - display_width(text))


def quote(values: Iterable[object], most: int = 12) -> str:
    """The first few values, as a message lists them."""
    shown = [repr(value) for value in islice(values, most + 1)]
    clipped = [text if len(text) <= 60 else text[:59] + "…" for text in shown[:most]]
    return ", ".join(clipped) + (", …" if len(shown) > most else "")


def as_text(name: str) -> str:
    """A file name that can be stored and shown, even if its bytes are not UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")


def as_file_name(name: str) -> str:
    """Without the characters that some system forbids in a folder's name."""
    return re.sub(r"[^\w.-]+", "-", name)
