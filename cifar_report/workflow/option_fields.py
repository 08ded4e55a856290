"""Turns a dataclass of options into a function's keywords, its docstring and its checks. `cli` makes the flags."""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import MISSING, Field, dataclass, fields
from functools import wraps
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, get_args

from cifar_report.errors import InputError
from cifar_report.keywords import option

Keywords = ParamSpec("Keywords")
Options = TypeVar("Options")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Option:
    """What a field of options means. It goes into the field's `Annotated` type."""

    help: str
    metavar: str | None = None  # the flag takes a value, shown like this
    switch: Literal["on", "off", "both"] | None = None  # or it is --name, --no-name, or both; else only Python has it
    default: str | None = None  # in words
    limits: tuple[int, int] | tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    repeatable: bool = False
    in_python: str = ""  # what else Python may pass
    repeats_run: bool = True  # whether the command that repeats a run needs it


class OptionField(NamedTuple):
    name: str
    type: Any
    default: Any
    option: Option
    is_positional: bool


def option_fields(options: type) -> Iterator[OptionField]:
    """The class's own fields first, then those of its bases."""
    by_name: dict[str, Field[Any]] = {field.name: field for field in fields(options)}
    for owner in options.__mro__:
        for name in inspect.get_annotations(owner):
            if field := by_name.pop(name, None):
                annotation, meaning = get_args(field.type)
                yield OptionField(name, annotation, field.default, meaning, not field.kw_only)


class Checked:
    """Options that check themselves when they are made, before anything slow starts."""

    def __post_init__(self) -> None:
        for field in option_fields(type(self)):
            value = getattr(self, field.name)
            if value is not None:
                object.__setattr__(self, field.name, _checked(field, value))
            elif field.default is not MISSING:
                object.__setattr__(self, field.name, field.default)

    def given(self) -> dict[str, Any]:
        """Those that are not at their default."""
        values = ((field, getattr(self, field.name)) for field in option_fields(type(self)))
        return {field.name: value for field, value in values if not _is_default(value, field.default)}


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and value == default)


def _checked(field: OptionField, value: Any) -> Any:
    """The value in its plain form, since NumPy's numbers do not go into JSON."""
    meaning, name = field.option, option(field.name)
    if meaning.switch:
        return value if isinstance(value, list | tuple) else bool(value)
    if meaning.repeatable:
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    if meaning.choices:
        if str(value).lower() not in meaning.choices:
            raise InputError(f"{name} must be {' or '.join(meaning.choices)}; got {value!r}.")
        return str(value).lower()
    if meaning.limits is None:
        return value
    low, high = meaning.limits
    if isinstance(high, int):
        if not (isinstance(value, Integral) and low <= int(value) <= high):
            raise InputError(f"{name} must be a whole number from {low} to {high:,}; got {value!r}.")
        return int(value)
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise InputError(f"{name} must be a share from {low:g} to {high:g}, such as 0.1; got {value!r}.")
    return float(value)


def takes(options: Callable[Keywords, Options]) -> Callable[[Callable[[Options], Result]], Callable[Keywords, Result]]:
    """Gives a function of one `options` object their fields as its parameters, and documents those."""
    assert isinstance(options, type)
    parameters = [
        inspect.Parameter(
            field.name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD if field.is_positional else inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if field.default is MISSING else field.default,
            annotation=field.type,
        )
        for field in option_fields(options)
    ]
    documented = "\n".join(["Parameters", "----------", *map(_parameter_text, option_fields(options))])

    def decorate(function: Callable[[Options], Result]) -> Callable[Keywords, Result]:
        signature = inspect.signature(function).replace(parameters=parameters)

        @wraps(function, assigned=("__module__", "__name__", "__qualname__"))
        def with_keywords(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Result:
            try:
                signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            return function(options(*arguments, **keywords))

        with_keywords.__signature__ = signature  # type: ignore[attr-defined]
        with_keywords.__doc__ = (inspect.getdoc(function) or "").replace("Returns\n", f"{documented}\n\nReturns\n", 1)
        return with_keywords

    return decorate


def _parameter_text(field: OptionField) -> str:
    meaning = field.option
    kind = getattr(field.type, "__forward_arg__", None) or inspect.formatannotation(field.type)
    default = "" if field.default is MISSING else f", default {field.default!r}"
    text = meaning.in_python if meaning.switch == "off" else meaning.help
    if meaning.in_python and meaning.switch != "off":
        text += f" {meaning.in_python}"
    if meaning.default and field.default is None:
        text += f" None stands for: {meaning.default}."
    body = textwrap.fill(text, 110, initial_indent="    ", subsequent_indent="    ")
    return f"{field.name} : {kind}{default}\n{body}"
