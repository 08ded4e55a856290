"""Writes numbers and lays out matrices the way R prints them."""

import math
from collections.abc import Sequence

from cifar_report.text import display_width, pad_left, pad_right

_EPSILON = 2.0**-52


def format_group(values: Sequence[float], digits: int = 4, missing: Sequence[str] | None = None) -> list[str]:
    """R's format(): one layout for all values, wide enough to show `digits` significant digits of each."""
    decimals = mantissa = left = exponent_width = 0
    for value in filter(math.isfinite, values):
        significant, power = _significant_digits(abs(value), digits)
        decimals, mantissa = max(decimals, significant - power - 1), max(mantissa, significant)
        left = max(left, max(power + 1, 1) + (value < 0))
        exponent_width = max(exponent_width, 5 if abs(power) >= 100 else 4)
    fixed_width = left + (decimals and decimals + 1)
    scientific_width = any(value < 0 for value in values) + mantissa + (mantissa > 1) + exponent_width
    layout = f".{decimals}f" if fixed_width <= scientific_width else f".{mantissa - 1}e"
    texts = [
        format(value + 0.0, layout) if math.isfinite(value) else missing[index] if missing else "NaN"
        for index, value in enumerate(values)
    ]
    width = max(map(len, texts), default=0)
    return [text.rjust(width) for text in texts]


def _significant_digits(value: float, digits: int) -> tuple[int, int]:
    """How many of `digits` digits the value needs, and its power of ten."""
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    return max(len(mantissa.replace(".", "").rstrip("0")), 1), int(power)


def format_rounded(value: float, missing: str) -> str:
    """paste(round(value, 4)). R picks the nearer neighbour in double arithmetic, unlike Python."""
    if math.isnan(value):
        return missing
    size = abs(value)
    steps = math.floor(size * 1e4)
    below, above = steps / 1e4, math.ceil(size * 1e4) / 1e4
    to_below, to_above = size - below, above - size
    rounded = below if to_below < to_above or (to_below == to_above and steps % 2 == 0) else above
    return format_group([math.copysign(rounded, value)], digits=15)[0]


def format_p_values(values: Sequence[float]) -> list[str]:
    """R's format.pval()."""
    texts: dict[float, str] = {}
    for low, high in ((1e-4, math.inf), (_EPSILON, 1e-4)):
        group = [value for value in values if low <= value < high]
        # On an exact rounding tie such as 22/64, R's own error decides, and it mostly falls short.
        texts.update(zip(group, format_group([math.nextafter(value, 0) for value in group]), strict=True))
    width = max(map(len, texts.values()), default=8)
    bound = "< 2.2e-16" if width >= 8 else "< 2e-16" if width == 7 else "<2e-16"
    return ["NA" if math.isnan(value) else texts.get(value, bound) for value in values]


def wrap_columns(
    row_labels: Sequence[str], columns: Sequence[Sequence[str]], width: int, title: str | None = None
) -> list[str]:
    """Lines of a matrix, in as many blocks as `width` asks for. Each column's first cell is its header."""
    label_width = max(map(display_width, row_labels))
    labels = [pad_right(label, label_width) for label in row_labels]
    blocks: list[list[list[str]]] = []
    used = width
    for column in columns:
        # Only a header can hold wide characters, which keeps a million cells quick.
        column_width = max(display_width(column[0]), *map(len, column[1:]))
        if used + column_width + 1 >= width:
            blocks.append([labels])
            used = label_width
        blocks[-1].append([pad_left(column[0], column_width), *(cell.rjust(column_width) for cell in column[1:])])
        used += column_width + 1
    heading = [] if title is None else [" " * label_width + title]
    return [line for block in blocks for line in (*heading, *map(" ".join, zip(*block, strict=True)))]
