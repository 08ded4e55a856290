"""Runs' settings as a page shows them."""

from collections.abc import Iterator, Sequence
from typing import Any

from cifar_report.runs.schema import RunInfo

_OF_ANY_RUN = ("kind of run", "group", "by", "positive", "threshold")
_NOT_APPLICABLE = "–"


def settings_of(info: RunInfo) -> dict[str, str]:
    return {name.replace("_", " "): _text(value) for name, value in info.settings.given().items()}


def differing_settings(infos: Sequence[RunInfo]) -> list[tuple[str, list[str]]]:
    """Each setting, or part of one, that differs among the runs to which it applies; with each run's value."""
    settings = [{"kind of run": info.kind, **dict(_parts(info.settings.given()))} for info in infos]
    rows = []
    for name in dict.fromkeys(name for each in settings for name in each):
        kinds = {info.kind for info, each in zip(infos, settings, strict=True) if name in each}
        values = [
            each.get(name, "none") if info.kind in kinds or name in _OF_ANY_RUN else _NOT_APPLICABLE
            for info, each in zip(infos, settings, strict=True)
        ]
        if len(set(values) - {_NOT_APPLICABLE}) > 1:
            rows.append((name.replace("_", " "), values))
    return rows


def _parts(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _parts(value, f"{prefix}{name}: ")
        elif value is not None:
            yield prefix + name, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        parts = [_named(name, part) for name, part in value.items() if part]
        return ", ".join(parts).replace("_", " ") or "none"
    if isinstance(value, list):
        return "/".join(map(_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _named(name: str, value: Any) -> str:
    if value is True:
        return name
    return f"{name} ({_text(value)})" if isinstance(value, dict) else f"{name} {_text(value)}"
