"""Names an option as the caller would write it: `--train-size` in a command, and `train_size=` in Python."""

from collections.abc import Iterator
from contextlib import contextmanager

# Where a flag is not its keyword's name, since `images` means one thing to `run` and another to `predict`.
_FLAGS = {"image_root": "--images", "no_show_images": "--no-images"}
_in_command = False


def option(name: str, value: object = None) -> str:
    """An option for a message, with a value if one is given.

    >>> option("overwrite", True), option("method", "vote"), option("train_size")
    ('overwrite=True', "method='vote'", 'train_size=')
    """
    if _in_command:
        return " ".join(command_words(name, value))
    return f"{name}=" if value is None else f"{name}={value!r}"


def flag(name: str) -> str:
    return _FLAGS.get(name) or "--" + name.replace("_", "-")


def command_words(name: str, value: object) -> list[str]:
    """The arguments that give an option this value."""
    if value is None or value is True:
        return [flag(name)]
    if value is False:
        return [flag(f"no_{name}")]
    return [flag(name), str(value)]


@contextmanager
def in_command() -> Iterator[None]:
    """Within this, options are named by their flags."""
    global _in_command
    before, _in_command = _in_command, True
    try:
        yield
    finally:
        _in_command = before
