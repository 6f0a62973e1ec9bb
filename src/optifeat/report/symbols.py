"""Each pipeline's colour and marker. The marker tells them apart where colour alone cannot."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

Name = TypeVar("Name")

# Okabe and Ito's colours, then Paul Tol's: both chosen to suit colour-blind readers.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#332288"),
    *("#999933", "#882255", "#44aa99", "#ee3377", "#004488", "#ddaa33", "#117733"),
    *("#aa4499", "#33bbee", "#cc3311", "#6699cc", "#997700"),
)
GREY = "#4d4d4d"
# Classes start from other colours, so that they are not taken for pipelines.
CLASS_COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#222222")
RISING_COLOURS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#e0c700")  # after viridis
_HOURGLASS = ((-1, -1), (1, -1), (-1, 1), (1, 1), (-1, -1))
_BOW_TIE = tuple((y, x) for x, y in _HOURGLASS)
# Shapes that stay apart in grey at 4 points, each with the size at which it looks as heavy as the
# rest. Pentagons and hexagons do not: they pass for circles.
MARKERS: tuple[tuple[Any, float], ...] = (
    *(("o", 1), ("s", 0.9), ("^", 1.1), ("D", 0.85), ("v", 1.1), ("P", 1.15), ("*", 1.5)),
    *(("X", 1.15), ("<", 1.1), (">", 1.1), (_HOURGLASS, 1), (_BOW_TIE, 1), ((4, 1, 0), 1.4)),
    *(((3, 1, 0), 1.4), ((6, 1, 0), 1.3)),
)


class Symbol(NamedTuple):
    colour: str
    marker: Any  # as matplotlib takes it
    size: float = 1


def symbols_for(names: Sequence[Name], colours: Sequence[str] = COLOURS) -> dict[Name, Symbol]:
    """Give each name a symbol, in order."""
    cycle = zip(names, itertools.cycle(colours), itertools.cycle(MARKERS), strict=False)
    return {name: Symbol(colour, *marker) for name, colour, marker in cycle}
