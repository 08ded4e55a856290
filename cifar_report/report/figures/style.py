"""The look of every figure, and its way into the page."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import seaborn
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from cifar_report.text import display_width, printable

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE, YELLOW = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"
SERIES = (BLUE, ORANGE, GREEN, PURPLE)
INK, FAINT, RULE, PAPER = "#1c2430", "#98a2b0", "#e1e5ea", "#fffffe"
WIDTH, HEIGHT = 5.2, 3.3  # inches: half the page on a desktop, and still legible on a phone
MAX_CHART_ROWS = 25  # in a chart with a row or a line for each

# In the page these follow the light or dark theme.
_THEMED = {INK: "ink", FAINT: "faint", RULE: "rule", PAPER: "card", BLUE: "blue", ORANGE: "orange"}
_SETTINGS: dict[Any, Any] = {
    **seaborn.axes_style("whitegrid"),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), PAPER),
    **dict.fromkeys(("grid.color", "axes.edgecolor"), RULE),
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "svg.fonttype": "none",  # text stays text, so the viewer's fonts cover every script
    "svg.hashsalt": "cifar-report",
    "text.usetex": False,
    "text.parse_math": False,
}


@contextmanager
def _report_style() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # only the viewer draws them
        yield


def new_axes(height: float = HEIGHT, *, width: float = WIDTH, **margins: float) -> Axes:
    return Figure((width, height)).add_axes(axes_box(height, width=width, **margins))


def axes_box(
    height: float = HEIGHT, *, width: float = WIDTH, left: float = 0.65, bottom: float = 0.5, top: float = 0.32
) -> tuple[float, float, float, float]:
    """(left, bottom, width, height) in shares of the figure.

    Margins are in inches and fixed, since automatic layout draws each figure twice.
    """
    return left / width, bottom / height, 1 - (left + 0.2) / width, 1 - (bottom + top) / height


def short(name: object, most: int = 26) -> str:
    text = printable(str(name)).replace("\n", " ")
    return text if len(text) <= most else f"{text[: most - 8]}…{text[-7:]}"


def room_for(names: list[str]) -> float:
    """The inches that tick labels need."""
    return 0.25 + 0.08 * max(map(display_width, names))


def percent_ticks() -> FuncFormatter:
    return FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%")


def legend_above(axes: Axes) -> None:
    legend = axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(SERIES),
        borderpad=0,
        columnspacing=1.2,
        handlelength=1.6,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def class_rows(names: list[str], least_height: float = 2.8) -> Axes:
    """Axes with a row for each name."""
    names = [short(name) for name in names]
    axes = new_axes(max(least_height, 0.9 + 0.24 * len(names)), left=room_for(names))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(percent_ticks())
    return axes


def draw_line(axes: Axes, x: Any, y: Any, **look: Any) -> None:
    seaborn.lineplot(x=np.asarray(x), y=np.asarray(y), ax=axes, estimator=None, sort=False, legend=False, **look)


class Figures:
    """A page's figures. `charts` yields (name, axes, description), and draws each only when asked."""

    def __init__(self, charts: Iterator[tuple[str, Axes, str]]) -> None:
        with _report_style():
            self._drawn = {name: (_to_svg(axes), description) for name, axes, description in charts}

    def inline(self, name: str) -> Markup | None:
        if name not in self._drawn:
            return None
        svg, description = self._drawn[name]
        return _inline(svg, name, description)

    def files(self) -> dict[str, bytes]:
        return {f"figures/{name}.svg": svg.encode() for name, (svg, _) in self._drawn.items()}


def _to_svg(axes: Axes) -> str:
    assert isinstance(axes.figure, Figure)
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()


def _inline(svg: str, name: str, description: str) -> Markup:
    """The figure as part of a page: themed, described, and with ids that no other figure has."""

    def rewrite(tag: re.Match[str]) -> str:  # only inside tags, so that users' text stays as it is
        text = re.sub(r'^<g id="[^"]*"', "<g", " ".join(tag[0].split()))
        text = re.sub(r'( id="|url\(#|href="#)', rf"\1{name}-", text)
        return re.sub(r"#[0-9a-f]{6}\b", lambda c: f"var(--{_THEMED[c[0]]})" if c[0] in _THEMED else c[0], text)

    box = re.search(r'viewBox="[^"]*"', svg)
    assert box is not None
    body = re.sub(r"<[^>]+>", rewrite, svg[svg.index("</defs>") + len("</defs>") :])
    return Markup(f'<svg {box[0]} role="img" aria-label="{escape(description)}">{body}')
