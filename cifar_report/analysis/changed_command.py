"""A run's own command, with some options changed."""

import ast
import shlex
import sys
from collections.abc import Collection

import mslex

from cifar_report.keywords import command_words
from cifar_report.shell import command_line

_PYTHON_CALL = "cifar_report."


def changed(command: str, *, without: Collection[str] = (), **options: object) -> str:
    """The command of a trained run, less the options named in `without`, and with these `options`.

    >>> changed("cifar-report run --grayscale --recipe quick --seed 0", without=["grayscale"], recipe="best")
    'cifar-report run --seed 0 --recipe best'
    >>> changed("cifar_report.run(data=..., epochs=2)", epochs=4)
    'cifar_report.run(data=..., epochs=4)'
    """
    dropped = {*without, *options}
    if command.startswith(_PYTHON_CALL):
        call = _parse_call(command)
        call.keywords = [keyword for keyword in call.keywords if keyword.arg not in dropped]
        added = ", ".join(f"{name}={value!r}" for name, value in options.items())
        call.keywords += _parse_call(f"f({added})").keywords
        return ast.unparse(call)
    dropped_flags = {command_words(name, is_on)[0] for name in dropped for is_on in (True, False)}
    words, is_kept = [], True
    for word in _arguments(command):
        if word.startswith("--"):
            is_kept = word not in dropped_flags
        if is_kept:
            words.append(word)
    for name, value in options.items():
        words += command_words(name, value)
    return command_line(words)


def has_option(command: str, name: str, value: bool = True) -> bool:
    """Whether the command gives the option; or, if `value` is False, turns it off."""
    if command.startswith(_PYTHON_CALL):
        given = {keyword.arg: ast.unparse(keyword.value) for keyword in _parse_call(command).keywords}
        return name in given and (given[name] != "False") == value
    return command_words(name, value)[0] in _arguments(command)


def _arguments(command: str) -> list[str]:
    quoting = mslex if sys.platform == "win32" else shlex
    return quoting.split(command)[1:]


def _parse_call(text: str) -> ast.Call:
    call = ast.parse(text, mode="eval").body
    assert isinstance(call, ast.Call)
    return call
