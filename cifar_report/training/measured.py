from collections import defaultdict
from typing import NamedTuple


class Measured(NamedTuple):
    colour: float | None
    gray: float | None
    seconds: float


MEASURED = defaultdict(lambda: Measured(None, None, 1))
