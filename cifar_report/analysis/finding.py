"""One thing that stands out in a run, and where on the page its items are."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["alarm", "warning", "note"]


class Advice(NamedTuple):
    text: str
    command: str | None = None  # None where no command of ours would help

    def then(self, step: "Advice | None") -> "Advice":
        """This advice, followed by another if there is one."""
        if step is None:
            return self
        return Advice(f"{self.text} {step.text.strip()}".strip(), step.command)


class Link(NamedTuple):
    """A place on the page: an element's id, and the filters that pick the items there."""

    anchor: str
    actual: int | Literal["any"] | None = None
    predicted: int | Literal["any", "wrong"] | None = None
    slice: str | None = None  # "column=value"

    @classmethod
    def to_mistakes(cls, actual: int | Literal["any"] = "any", in_slice: str | None = None) -> "Link":
        return cls("cell", actual, "wrong", in_slice)


class Finding(NamedTuple):
    kind: str
    level: Level
    headline: str
    evidence: str
    advice: Advice
    link: Link


def listed(phrases: Iterable[str], most: int = 3) -> str:
    """As in "a, b, c and 4 more"."""
    items = list(phrases)
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"
