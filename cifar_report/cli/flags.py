"""Makes a command's flags from its class of options."""

import glob
import sys
from collections.abc import Callable
from typing import Any

import click

from cifar_report.keywords import flag
from cifar_report.workflow.option_fields import OptionField, option_fields

Command = Callable[..., None]

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON instead of text.")
_open = click.option("--open", "open_report", is_flag=True, help="Open the page in a browser.")


def flags_of(options: type) -> Callable[[Command], Command]:
    """Also adds `as_json` and `open_report`. A flag that is not given arrives as None."""

    def add(command: Command) -> Command:
        command = _open(as_json(command))
        for field in reversed(list(option_fields(options))):
            if field.option.metavar or field.option.switch:
                command = _flag(field)(command)
        return command

    return add


def _flag(field: OptionField) -> Callable[[Command], Command]:
    meaning = field.option
    text = meaning.help + (" Repeatable." if meaning.repeatable else "")
    text += f"  [default: {meaning.default}]" if meaning.default else ""
    on, off = flag(field.name), flag(f"no_{field.name}")
    if meaning.switch == "both":
        return click.option(f"{on}/{off}", field.name, default=None, help=text)
    if meaning.switch:
        value = meaning.switch == "on"

        def when_given(context: click.Context, parameter: click.Parameter, is_given: bool) -> bool | None:
            return value if is_given else None

        return click.option(on if value else off, field.name, is_flag=True, callback=when_given, help=text)
    kind: Any = type(meaning.limits[1]) if meaning.limits else str
    return click.option(on, field.name, type=kind, metavar=meaning.metavar, multiple=meaning.repeatable, help=text)


def expand_wildcards(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> list[str]:
    """Windows's shells leave this to the program. Click would also do it to rules and patterns, so it is done here."""
    if sys.platform != "win32":
        return list(names)
    return [found for name in names for found in sorted(glob.glob(name)) or [name]]  # noqa: PTH207
