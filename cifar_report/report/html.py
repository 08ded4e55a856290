"""Fills the templates. Every page is one file whose policy allows its own script and no request."""

import base64
import hashlib
from functools import cache
from importlib import resources
from typing import Any

import jinja2
import msgspec
import pandas as pd
from markupsafe import Markup

from cifar_report import __version__
from cifar_report.progress import duration
from cifar_report.report.pictures import data_uri
from cifar_report.tables.writing import table_bytes

_TEMPLATES = resources.files("cifar_report.templates")


def render(template: str, *, scripts: tuple[str, ...] = (), **content: Any) -> bytes:
    script = "\n".join(_TEMPLATES.joinpath(name).read_text("utf-8") for name in ("page.js", *scripts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = (
        _environment()
        .get_template(template)
        .render(
            script=Markup(script),
            script_hash=digest,
            stylesheet=Markup(_TEMPLATES.joinpath("page.css").read_text("utf-8")),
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
        script_data=lambda content: Markup(msgspec.json.encode(content).decode().replace("<", r"\u003c")),
    )
    return environment


def _number(value: float | None, layout: str) -> str:
    return "NA" if value is None or value != value else format(value, layout).replace("-", "−")
