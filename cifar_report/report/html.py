"""Fills the templates. Every page is one file whose policy allows its own script and no request."""

import base64
import hashlib
import re
from functools import cache
from importlib import resources
from typing import Any
from urllib.parse import urlencode

import jinja2
import msgspec
import pandas as pd
from markupsafe import Markup

from cifar_report import __version__
from cifar_report.analysis.finding import Link
from cifar_report.progress import duration
from cifar_report.report.pictures import data_uri
from cifar_report.tables.writing import table_bytes

_TEMPLATES = resources.files("cifar_report.templates")
_SHARED_SCRIPTS = ("dom", "address", "page", "tables", "items", "why", "viewer", "lists")
_STYLES = ("page", "summary", "tables", "confusion", "items", "narrow", "print")
_NAME_PARTS = re.compile(r"(?<=[/\\_-])|(?=\.\D)")


def render(template: str, *, scripts: tuple[str, ...] = (), **content: Any) -> bytes:
    """`scripts` names the page's own files in templates/scripts, which run after the shared ones."""
    script = "\n".join(_read("scripts", f"{name}.js") for name in (*_SHARED_SCRIPTS, *scripts))
    stylesheet = "\n".join(_read("styles", f"{name}.css") for name in _STYLES)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = (
        _environment()
        .get_template(template)
        .render(
            script=Markup(script),
            script_hash=digest,
            stylesheet=Markup(stylesheet),
            version=__version__,
            **content,
        )
    )
    return page.encode(errors="replace")


def csv_uri(table: pd.DataFrame) -> str:
    """With the mark by which Excel knows UTF-8."""
    return data_uri(b"\xef\xbb\xbf" + table_bytes(table), "text/csv")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(str(_TEMPLATES)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=lambda value, digits=1: _number(value, f".{digits}%"),
        decimal=lambda value, digits=4: _number(value, f".{digits}f"),
        points=lambda value, digits=1: _number(value * 100, f"+.{digits}f"),
        count=lambda value: f"{value:,}",
        p_value=lambda value: "< 0.0001" if value is not None and value < 1e-4 else _number(value, ".4f"),
        duration=duration,
        address=_address,
        breakable=_breakable,
        script_data=lambda content: Markup(msgspec.json.encode(content).decode().replace("<", r"\u003c")),
    )
    environment.globals["Link"] = Link
    return environment


def _read(folder: str, name: str) -> str:
    return _TEMPLATES.joinpath(folder).joinpath(name).read_text("utf-8")


def _address(link: Link) -> str:
    """As scripts/address.js reads it. A link to a cell's items clears any slice that it does not name."""
    if link.actual is None:
        return f"#{link.anchor}"
    filters = {"actual": link.actual, "predicted": link.predicted, "slice": link.slice or ""}
    return f"#{link.anchor}&{urlencode(filters)}"


def _breakable(name: str) -> Markup:
    """A file name that wraps between its parts, and so not inside a number."""
    return Markup("<wbr>").join(_NAME_PARTS.split(name))


def _number(value: float | None, layout: str) -> str:
    return "NA" if value is None or value != value else format(value, layout).replace("-", "−")
