"""Users' text in a terminal: its width, and what must not pass."""

import re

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
