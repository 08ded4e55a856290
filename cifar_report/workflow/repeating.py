"""The command that repeats a run. A page shows it, so it holds no absolute path."""

from pathlib import Path

from cifar_report.keywords import command_words
from cifar_report.privacy import public_path
from cifar_report.shell import command_line, path_argument
from cifar_report.workflow.option_fields import Checked, option_fields


def shown(value: object) -> object:
    """An option's value as a page may show it. An object that only Python can pass becomes an ellipsis."""
    if isinstance(value, Path):
        return public_path(value)
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        return list(value)
    return value if isinstance(value, str | int | float) else ...


def repeat_command(name: str, options: Checked) -> str:
    """The command; or the Python call, if the options hold objects. Options that are files must be Paths."""
    given = options.given()
    fields = [field for field in option_fields(type(options)) if field.name in given and field.option.repeats_run]
    values = {field.name: shown(given[field.name]) for field in fields}
    if ... in values.values():
        keywords = (f"{keyword}={'...' if value is ... else repr(value)}" for keyword, value in values.items())
        return f"cifar_report.{name}({', '.join(keywords)})"
    words = [name]
    for field in fields:
        value, meaning = values[field.name], field.option
        if meaning.switch:
            words += [] if meaning.switch == ("off" if value else "on") else command_words(field.name, value)
        elif not meaning.metavar:
            words += map(path_argument, value if isinstance(value, list) else [value])
        elif isinstance(value, list):
            for each in value if meaning.repeatable else [",".join(value)]:
                words += command_words(field.name, each)
        else:
            words += command_words(field.name, str(value))
    return command_line(words)
